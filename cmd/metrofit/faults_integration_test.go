//go:build integration && linux

package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestManyKills(t *testing.T) { forBoth(t, func(b *bench) { b.survive(200) }) }

// keeps checks that a fault is the environment's, spoils no result, and is cured by the next run.
func (b *bench) keeps(message string, strike, mend func()) {
	good := b.succeed(1)
	strike()
	b.expect(b.start(2), exitEnvironment, message)
	if got := b.whole(); got != nil && !maps.Equal(got, good) {
		b.Error("a run that failed changed the result")
	}
	mend()
	b.succeed(2)
}

// TestFullDisk runs itself in a mount namespace of its own, where it can have a small disk.
func TestFullDisk(t *testing.T) {
	const inside = "METROFIT_TEST_NAMESPACE"
	if os.Getenv(inside) == "" {
		cmd := exec.Command("unshare", "--map-root-user", "--mount", os.Args[0], "-test.run=^TestFullDisk$")
		cmd.Env = append(os.Environ(), inside+"=1")
		if text, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		return
	}
	forBoth(t, func(b *bench) {
		disk := b.TempDir()
		b.must(syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=16m"))
		defer func() { b.must(syscall.Unmount(disk, 0)) }()
		b.out = filepath.Join(disk, "results", "out")
		filler := filepath.Join(disk, "filler")
		for _, free := range []int{0, 4096, 50_000, 200_000} {
			b.keeps("no space left", func() {
				var space syscall.Statfs_t
				b.must(syscall.Statfs(disk, &space))
				b.must(os.WriteFile(filler, make([]byte, int(space.Bavail)*int(space.Bsize)-free), 0o666))
			}, func() { b.must(os.Remove(filler)) })
		}
	})
}

func TestUnwritableFolder(t *testing.T) {
	forBoth(t, func(b *bench) {
		if os.Getuid() == 0 { // In a namespace of its own, root has only an owner's rights.
			b.wrapper = []string{"unshare", "--user"}
		}
		folders := []string{b.out}
		if b.batch {
			folders = append(folders, filepath.Join(b.out, "draws.parquet"))
		}
		for _, folder := range folders {
			b.keeps("permission denied", func() { b.must(os.Chmod(folder, 0o555)) }, func() { b.must(os.Chmod(folder, 0o755)) })
		}
	})
}

func TestTerminationIsPrompt(t *testing.T) {
	forBoth(t, func(b *bench) {
		stop := func(cmd *exec.Cmd, pattern string, delay time.Duration) {
			b.await(pattern)
			time.Sleep(delay)
			b.must(cmd.Process.Signal(syscall.SIGTERM))
			sent := time.Now()
			if b.expect(cmd, 143, ""); time.Since(sent) > time.Second {
				b.Errorf("stopping took %v after %s", time.Since(sent), pattern)
			}
			b.whole()
			b.writeData(400)
			b.succeed(1)
		}
		b.succeed(1)
		b.writeData(4_000_000)
		stop(b.start(2), ".metrofit-lock-*", 50*time.Millisecond)
		stop(b.start(2, "--set", "fit.draws=1000000"), ".metrofit-lock-*", 200*time.Millisecond)
		stop(b.start(2, "--set", "fit.draws=300000"), ".metrofit-[sd][tr]a*", 0)
	})
}
