// Command release builds an archive for every supported system, and their checksums. Run it from the repository's root:
//
//	go run ./cmd/release [-out dist]
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"metrofit/internal/version"
)

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "the `folder` to write to")
	flag.Parse()
	if err := release(*out); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(out string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, processor := range []string{"amd64", "arm64"} {
			name, content, err := archive(system, processor)
			if err != nil {
				return fmt.Errorf("%s/%s: %w", system, processor, err)
			}
			if err := os.WriteFile(filepath.Join(out, name), content, 0o666); err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), name)
			fmt.Println(filepath.Join(out, name))
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o666)
}

// archive packs one folder, named like the archive, so that unpacking it overwrites nobody's README.
func archive(system, processor string) (name string, content []byte, err error) {
	stage, err := os.MkdirTemp("", "metrofit-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name = fmt.Sprintf("metrofit_%s_%s_%s", version.Number, system, processor)
	if err := fill(filepath.Join(stage, name), system, processor); err != nil {
		return "", nil, err
	}
	pack, extension := packTar, ".tar.gz"
	if system == "windows" {
		pack, extension = packZip, ".zip"
	}
	var packed bytes.Buffer
	err = pack(&packed, os.DirFS(stage))
	return name + extension, packed.Bytes(), err
}

func fill(folder, system, processor string) error {
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	for _, name := range []string{"LICENSE", "README.md"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return fmt.Errorf("%w; run this from the repository's root", err)
		}
		if err := os.WriteFile(filepath.Join(folder, name), text, 0o644); err != nil {
			return err
		}
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", folder, "./cmd/metrofit")
	// The oldest processors of each kind must run it, whatever the builder's own settings.
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor, "GOAMD64=v1", "GOARM64=v8.0")
	build.Stderr = os.Stderr
	return build.Run()
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	packed := tar.NewWriter(compressed)
	return errors.Join(packed.AddFS(files), packed.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	packed := zip.NewWriter(w)
	return errors.Join(packed.AddFS(files), packed.Close())
}
