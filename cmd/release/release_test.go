//go:build integration && linux

package main

import (
	"archive/zip"
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"metrofit/internal/version"
)

func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.Command(args[0], args[1:]...)
	command.Dir = dir
	said, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, said)
	}
	return string(said)
}

// firstFit is a new user's first session, in a folder that has only their data.
func firstFit(t *testing.T, binary string) {
	dir := t.TempDir()
	run(t, "../..", "cp", "configs/data/toads.csv", dir)
	if said := run(t, dir, binary, "version"); !strings.Contains(said, version.Number) {
		t.Errorf("version: %s", said)
	}
	run(t, dir, "sh", "-c", `"$0" init toads.csv --response count >toads.yaml`, binary)
	if said := run(t, dir, binary, "run", "toads.yaml"); !strings.Contains(said, "b_uvb") {
		t.Errorf("run: %s", said)
	}
	run(t, dir, binary, "report", "results/toads")
}

func TestArchives(t *testing.T) {
	dist := t.TempDir()
	run(t, "../..", "go", "run", "./cmd/release", "-out", dist)
	if said := run(t, dist, "sha256sum", "--check", "--strict", "SHA256SUMS"); strings.Count(said, ": OK") != 6 {
		t.Errorf("want six archives:\n%s", said)
	}
	stem := filepath.Join(dist, "metrofit_"+version.Number+"_")
	for _, target := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64", "windows_amd64", "windows_arm64"} {
		system, processor, _ := strings.Cut(target, "_")
		binary := stem + target + "/metrofit"
		if system == "windows" {
			binary += ".exe"
			unzip(t, stem+target+".zip")
		} else {
			run(t, dist, "tar", "-xzf", stem+target+".tar.gz")
		}
		for _, name := range []string{"LICENSE", "README.md"} {
			run(t, "../..", "cmp", name, filepath.Join(stem+target, name))
		}
		info, err := buildinfo.ReadFile(binary)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor} {
			if !strings.Contains(info.String(), want) {
				t.Errorf("%s was not built with %s", target, want)
			}
		}
	}
	firstFit(t, stem+"linux_"+runtime.GOARCH+"/metrofit")
}

func unzip(t *testing.T, path string) {
	files, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	if err := os.CopyFS(filepath.Dir(path), files); err != nil {
		t.Fatal(err)
	}
}

// TestInstallFromGit installs the last commit.
func TestInstallFromGit(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	clone, bin := t.TempDir(), t.TempDir()
	run(t, clone, "git", "clone", "--quiet", "file://"+root, ".")
	run(t, clone, "env", "GOBIN="+bin, "go", "install", "./cmd/metrofit")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	firstFit(t, filepath.Join(bin, "metrofit"))
}
