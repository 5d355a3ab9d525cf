//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"metrofit/output/result"
	"metrofit/pipeline"
	"metrofit/pipeline/stored"
)

// bench runs the real command on one spec, as a single fit or a batch.
type bench struct {
	*testing.T
	dir, out string
	batch    bool
	// wrapper is put before the command.
	wrapper []string
}

func forBoth(t *testing.T, test func(b *bench)) {
	for name, batch := range map[string]bool{"single": false, "batch": true} {
		t.Run(name, func(t *testing.T) {
			b := &bench{T: t, dir: t.TempDir(), batch: batch}
			b.out = filepath.Join(b.dir, "results", "out")
			b.writeData(400)
			b.must(os.WriteFile(filepath.Join(b.dir, "s.yaml"), []byte("{data: d.csv, model: {formula: y ~ x}, preprocess: {center: all}}"), 0o666))
			test(b)
		})
	}
}

func (b *bench) must(err error) {
	if b.Helper(); err != nil {
		b.Fatal(err)
	}
}

func (b *bench) writeData(rows int) {
	text, rng := []byte("g,x,y\n"), rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		text = fmt.Appendf(text, "%d,%.3f,%.3f\n", row%8, rng.NormFloat64(), rng.NormFloat64())
	}
	b.must(os.WriteFile(filepath.Join(b.dir, "d.csv"), text, 0o666))
}

func (b *bench) start(seed int, more ...string) *exec.Cmd {
	args := append(b.wrapper, "metrofit", "run", "s.yaml", "--quiet", "--out", b.out, "--set", fmt.Sprint("fit.seed=", seed))
	if b.batch {
		args = append(args, "--set", "by=[g]")
	}
	cmd := exec.Command(args[0], append(args[1:], more...)...)
	cmd.Dir, cmd.Stderr = b.dir, &bytes.Buffer{}
	b.must(cmd.Start())
	b.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd
}

func (b *bench) expect(cmd *exec.Cmd, code int, message string) {
	b.Helper()
	if got := codeOf(cmd.Wait()); got != code || !strings.Contains(fmt.Sprint(cmd.Stderr), message) {
		b.Fatalf("exit %d with %q; want %d with %q", got, cmd.Stderr, code, message)
	}
}

// whole returns the outputs of an intact result. A batch may instead say that it is incomplete.
func (b *bench) whole() map[string]result.Digest {
	b.Helper()
	r, err := stored.Open(b.Context(), b.out)
	if b.batch && pipeline.Refused(err) && strings.Contains(err.Error(), "not complete") {
		return nil
	}
	b.must(err)
	defer r.Close()
	intact, err := r.Intact(b.Context())
	if b.must(err); !intact {
		b.Fatal("run.json does not match its files")
	}
	return r.Run.Outputs
}

// succeed runs to the end, and checks that nothing but the result is left.
func (b *bench) succeed(seed int) map[string]result.Digest {
	b.Helper()
	b.expect(b.start(seed), 0, "")
	outputs, files := b.whole(), []string{}
	b.must(filepath.WalkDir(filepath.Dir(b.out), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() || strings.HasPrefix(entry.Name(), ".")) {
			files = append(files, path)
		}
		return err
	}))
	if len(files) != 1+len(outputs) {
		b.Fatalf("a result of %d files left %q", 1+len(outputs), files)
	}
	return outputs
}

func (b *bench) survive(kills int) {
	began := time.Now()
	wanted := []map[string]result.Digest{b.succeed(0), b.succeed(1)}
	span, rng := time.Since(began)/2, rand.New(rand.NewPCG(3, 4))
	for range kills {
		seed := rng.IntN(2)
		cmd := b.start(seed, "--force")
		time.Sleep(time.Duration(rng.Float64() * float64(span)))
		_ = cmd.Process.Kill() // It may have ended.
		_ = cmd.Wait()
		if got := b.whole(); got != nil && !maps.Equal(got, wanted[0]) && !maps.Equal(got, wanted[1]) {
			b.Fatal("the result mixes two runs")
		}
		if next := rng.IntN(3); next < 2 && !maps.Equal(b.succeed(next), wanted[next]) {
			b.Fatal("the run after a kill gave another result")
		}
	}
	b.succeed(0)
}

func TestKills(t *testing.T) { forBoth(t, func(b *bench) { b.survive(8) }) }

// await waits until a file appears in the result's folder.
func (b *bench) await(pattern string) {
	for deadline := time.Now().Add(15 * time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		if found, _ := filepath.Glob(filepath.Join(b.out, pattern)); found != nil {
			return
		}
	}
	b.Fatalf("%s did not appear", pattern)
}

func TestOverlapAndSignals(t *testing.T) {
	forBoth(t, func(b *bench) {
		for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
			good := b.succeed(1)
			long := b.start(2, "--set", "fit.draws=2500000")
			b.await(".metrofit-lock-*")
			time.Sleep(20 * time.Millisecond) // The file is made just before it is locked.
			b.expect(b.start(3), exitLocked, "another run holds this output")
			b.must(long.Process.Signal(signal))
			b.expect(long, code, "")
			if got := b.whole(); got != nil && !maps.Equal(got, good) {
				b.Error("an interrupted run changed the result")
			}
		}
		b.succeed(3)
	})
}
