// Package result is the plain data of a finished fit.
package result

import "encoding/json"

// FormatVersion is that of a result folder. Every later release reads all earlier versions.
const FormatVersion = 1

// The statuses of a fit.
const (
	StatusOK     = "ok"
	StatusFailed = "failed"
)

// Run is run.json: with the draws, all that later commands need.
type Run struct {
	FormatVersion int    `json:"format_version"`
	Version       string `json:"metrofit_version"`
	Name          string `json:"name"`
	Status        string `json:"status"`
	// Failure says why the draws failed their checks.
	Failure  string   `json:"failure,omitempty"`
	Warnings []string `json:"warnings"`
	// Notes tell what was done without being asked for.
	Notes []string `json:"notes,omitempty"`

	RowsRead int `json:"rows_read"`
	RowsUsed int `json:"rows_used"`
	// Spec is resolved, and Plan is what preprocessing learned.
	Spec    json.RawMessage `json:"spec"`
	Priors  []Prior         `json:"priors"`
	Plan    json.RawMessage `json:"preprocess"`
	Sampler *Sampler        `json:"sampler,omitempty"`

	// Inputs has the SHA-256 of each input's contents, by its key in the spec.
	Inputs  map[string]string  `json:"inputs"`
	Outputs map[string]Digest  `json:"outputs"`
	Seconds map[string]float64 `json:"seconds"`
}

// Digest identifies a file's contents.
type Digest struct {
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
}

// Prior is the prior that a parameter was given.
type Prior struct {
	Parameter string `json:"parameter"`
	// On says what has the prior, where that is not the parameter as fitted.
	On           string `json:"on,omitempty"`
	Distribution string `json:"distribution"`
	// Key is the entry of model.priors that chose it, or empty for a default.
	Key string `json:"key,omitempty"`
}

// Sampler is what the sampler did.
type Sampler struct {
	Chains int `json:"chains"`
	Draws  int `json:"draws"`
	// Thin is the number of iterations per kept draw.
	Thin    int    `json:"thin"`
	Rounds  int    `json:"rounds"`
	Warmups int    `json:"warmups"`
	Modes   int    `json:"modes,omitempty"`
	Moves   []Move `json:"moves"`
	// Bracketed says that bounds on the likelihood settled most decisions without a pass over the data.
	Bracketed bool `json:"bracketed,omitempty"`
	// ParetoK is that of the independence proposal's importance ratios.
	ParetoK *float64 `json:"pareto_k,omitempty"`
	Kernels string   `json:"kernels"`
}

// Move counts the proposals of one kind since warm-up.
type Move struct {
	Kind     string `json:"kind"`
	Tried    int    `json:"tried"`
	Accepted int    `json:"accepted"`
}
