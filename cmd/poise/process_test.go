//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/poise/poise"
)

// printed runs a command that must succeed, and returns what it printed.
func printed(t *testing.T, name string, args ...string) string {
	t.Helper()
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stderr = &messages
	text, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, text, &messages)
	}
	return string(text)
}

// await polls a condition. Its deadline only keeps a broken test from hanging.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func exists(path string) func() bool {
	return func() bool {
		_, err := os.Stat(path)
		return err == nil
	}
}

func TestASignalGivesTheResultSoFar(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		checkpoint := filepath.Join(t.TempDir(), "run.checkpoint")
		var text, messages bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "poise", "sample", "example:softplus",
			"--steps", "1e12", "--max-time", "1m", "--burn", "0", "--json", "--checkpoint", checkpoint)
		cmd.Stdout, cmd.Stderr = &text, &messages
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		await(t, "a checkpoint", exists(checkpoint))
		cmd.Process.Signal(signal)
		cmd.Process.Signal(signal) // as timeout does
		status := statusOf(cmd.Wait())
		var result poise.Samples
		if err := json.Unmarshal(text.Bytes(), &result); err != nil || status != 1 {
			t.Fatalf("%v: exit status %d, %v\n%s", signal, status, err, &messages)
		}
		if !result.Interrupted || result.Steps == 0 || len(result.Estimates) != 2 || !strings.Contains(messages.String(), "resumes") {
			t.Errorf("%v gives\n%s%s", signal, &text, &messages)
		}
	}
}

func TestLibraryUsersLinkNoPlottingOrCommandLinePackage(t *testing.T) {
	var library []string
	for path := range strings.FieldsSeq(printed(t, "go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "../../...")) {
		if !strings.Contains(path, "/internal/") {
			library = append(library, path)
		}
	}
	linked := printed(t, "go", append([]string{"list", "-deps"}, library...)...)
	if !strings.Contains(linked, "poise/model\n") {
		t.Fatalf("the list is not the library's:\n%s", linked)
	}
	for _, name := range []string{"gonum.org/v1/plot", "fonts", "spf13", "net/http", "x/term", "html/template", "internal/render", "internal/plots"} {
		if strings.Contains(linked, name) {
			t.Errorf("the library links %s", name)
		}
	}
}

func TestAReasonIsGivenOnceWhereBothStreamsGo(t *testing.T) {
	text, _ := exec.CommandContext(t.Context(), "poise", "solve", "example:cournot", "--max-calls", "100").CombinedOutput()
	if n := bytes.Count(text, []byte("raise --max-calls")); n != 1 {
		t.Errorf("the reason appears %d times in\n%s", n, text)
	}
}
