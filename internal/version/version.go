// Package version says which metrofit this is.
package version

// Number is that of the release.
const Number = "0.1.0"
