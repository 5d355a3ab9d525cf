package bucket

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"metrofit/internal/problem"
)

// serve points the AWS environment at a server on loopback, and at nothing else.
func serve(t *testing.T, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

func TestOpenUsesTheEndpointByPath(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) })
	store, key, err := Open(t.Context(), "s3://surveys/year=2020/a b#1.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if path, err := store.ReadAll(t.Context(), key); string(path) != "/surveys/year=2020/a b#1.csv" || err != nil {
		t.Errorf("the request went to %q, with %v", path, err)
	}
}

func TestSecretsAreNeverQuoted(t *testing.T) {
	serve(t, http.NotFound)
	for _, address := range []string{"s3://id:secret@b/k", "s3://id:secret/more@b/k", "s3://b/k?token=secret", "s3:///secret"} {
		if _, _, err := Open(t.Context(), address); problem.In(err) == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", address, err)
		}
	}
	t.Setenv("AWS_ENDPOINT_URL", strings.Replace(os.Getenv("AWS_ENDPOINT_URL"), "//", "//id:secret@", 1))
	if _, _, err := Open(t.Context(), "s3://b/k"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
