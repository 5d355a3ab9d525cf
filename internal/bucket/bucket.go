// Package bucket opens s3:// URLs, with the standard AWS environment for keys, region and endpoint.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"metrofit/internal/problem"
)

const scheme = "s3://"

// IsURL reports whether a path names object storage.
func IsURL(path string) bool {
	return len(path) >= len(scheme) && strings.EqualFold(path[:len(scheme)], scheme)
}

// Open returns the bucket of s3://BUCKET/KEY, which the caller closes, and the key.
// The key is taken literally, as the AWS command line takes it.
func Open(ctx context.Context, address string) (*blob.Bucket, string, error) {
	name, key, err := split(address)
	if err != nil {
		return nil, "", err
	}
	for _, variable := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"} {
		// The SDK quotes the endpoint in its errors.
		if endpoint, err := url.Parse(os.Getenv(variable)); err != nil || strings.Contains(endpoint.String(), "@") {
			return nil, "", errors.New(variable + " must be a plain URL such as https://HOST:PORT, with no credentials in it")
		}
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, "", fmt.Errorf("loading the AWS configuration: %w", err)
	}
	settings.Region = cmp.Or(settings.Region, "us-east-1")
	client := s3.NewFromConfig(settings, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	opened, err := s3blob.OpenBucket(ctx, client, name, &s3blob.Options{RequestChecksumCalculation: settings.RequestChecksumCalculation})
	return opened, key, err
}

// split never quotes a URL that it refuses, since it may hold a secret.
func split(address string) (name, key string, err error) {
	if IsURL(address) {
		name, key, _ = strings.Cut(address[len(scheme):], "/")
	}
	_, query, _ := strings.Cut(key, "?")
	query, _, _ = strings.Cut(query, "/")
	switch {
	case name == "":
		err = problem.New("an S3 URL names no bucket").Fix("write s3://BUCKET/KEY")
	case strings.ContainsAny(name, "@:?") || strings.Contains(query, "="):
		err = problem.New("an S3 URL holds credentials, a port or options").
			Fix("write s3://BUCKET/KEY, and set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL in the environment")
	}
	return name, key, err
}
