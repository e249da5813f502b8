package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/poise/poise"
	"github.com/poise/poise/internal/render"
)

// began is when the process started, near enough.
var began = time.Now()

// A job holds the flags that the commands share, and runs a command's work between them.
type job struct {
	input
	output
	run       poise.Run
	startFile string
	near      map[string]float64
	maxTime   time.Duration
}

// addRunFlags adds the flags of every command that runs a model.
func (j *job) addRunFlags(cmd *cobra.Command) {
	j.run.Seed = 1
	flags := cmd.Flags()
	j.addModelFlags(cmd)
	flags.Var(parsed(&j.run.Seed, "N", seed), "seed", "seed of the noise (default 1)")
	flags.Var(parsed(&j.run.Level, "P", coverage), "level", "coverage of the intervals (default 0.95)")
	flags.Var(parsed(&j.startFile, "FILE", fileName), "start", "start from the result that --json wrote")
	flags.Var(parsed(&j.near, "NAME=X,...", point), "near", "start with these entries at these values")
	flags.Var(parsed(&j.maxTime, "TIME", duration), "max-time", "stop after this long, such as 30s, with the result so far")
	j.addThreadsFlag(cmd)
	j.addOutputFlags(cmd)
}

func (j *job) addThreadsFlag(cmd *cobra.Command) {
	cmd.Flags().Var(parsed(&j.run.Threads, "N", atLeast(1)), "threads", "threads to use; changes no result (default all cores)")
}

func (j *job) addCheckpointFlag(cmd *cobra.Command) {
	cmd.Flags().Var(parsed(&j.run.Checkpoint, "FILE", realFile), "checkpoint", "keep the progress here; the same command resumes")
}

func (j *job) addShardFlags(cmd *cobra.Command) {
	j.addCheckpointFlag(cmd)
	cmd.Flags().Var(parsed(&j.run.Shard, "I/N", shard), "shard", "run only part I of N")
	cmd.Flags().Var(parsed(&j.run.Save, "FILE", realFile), "save", "write the part here, for poise merge")
}

// point parses x=1,q[2,noon]=3, whose names may hold commas.
func point(text string) (map[string]float64, error) {
	values := map[string]float64{}
	for text != "" || len(values) == 0 {
		name, rest, err := assignment(text, "'x=-1.3,q[2]=10'")
		if err != nil {
			return nil, err
		}
		number, others, _ := strings.Cut(rest, ",")
		if values[name], err = anyNumber(number); err != nil {
			return nil, fmt.Errorf("for %s, %w", name, err)
		}
		text = others
	}
	return values, nil
}

// execute loads a model, unless its name is empty, and delivers the result of work on it.
func (j *job) execute(modelName string, work func(context.Context, *poise.Problem) (report, error)) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if j.maxTime > 0 {
		ctx, cancel = context.WithDeadline(ctx, began.Add(j.maxTime))
		defer cancel()
	}
	if j.run.Threads > 0 && j.run.Threads < runtime.GOMAXPROCS(0) {
		// The limit holds for reading data and for collecting garbage too.
		runtime.GOMAXPROCS(j.run.Threads)
	}
	if err := j.readStart(); err != nil {
		return err
	}
	defer j.closeOracles()
	if err := j.openOracles(ctx, j.run.Threads); err != nil {
		return err
	}
	var problem *poise.Problem
	if modelName != "" {
		m, err := j.load(modelName)
		if err != nil {
			return err
		}
		problem, j.recipe.Source = m.Problem, m.Problem.Source
		if err := checkNear(j.near, problem); err != nil {
			return err
		}
	}
	if err := j.checkDestinations(j.read, j.run); err != nil {
		return err
	}
	bar := progress{to: os.Stderr}
	if !j.quiet && isTerminal(os.Stderr) {
		bar.columns, _, _ = term.GetSize(int(os.Stderr.Fd()))
		j.run.Progress = bar.show
	}
	cancelOnSignal(cancel)
	result, err := work(ctx, problem)
	bar.clear()
	if err != nil && errors.Is(err, ctx.Err()) {
		return runError{errors.New("the run was stopped before it had a result; give it more time")}
	}
	if err != nil {
		return err
	}
	return j.deliver(result, j.run)
}

func (j *job) readStart() error {
	start := map[string]float64{}
	if j.startFile != "" {
		text, err := os.ReadFile(j.startFile)
		if err != nil {
			return fmt.Errorf("--start: %w", err)
		}
		if start, err = render.ReadStart(bytes.NewReader(text)); err != nil {
			return fmt.Errorf("--start: cannot start from %s: %w", j.startFile, err)
		}
	}
	if maps.Copy(start, j.near); len(start) > 0 {
		j.run.Start, j.recipe.Start = start, start
	}
	return nil
}

// checkNear refuses a misspelt name. Those of --start may be a related model's, and only earn a warning.
func checkNear(near map[string]float64, p *poise.Problem) error {
	unknown := maps.Clone(near)
	for _, v := range p.Variables {
		for i := 0; i < v.Len() && len(unknown) > 0; i++ {
			delete(unknown, v.EntryName(i))
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	return fmt.Errorf("--near: the model has no entry %s; name entries as results do, such as %s",
		slices.Min(slices.Collect(maps.Keys(unknown))), p.Variables[0].EntryName(0))
}

// cancelOnSignal lets a run wind up at Ctrl-C or SIGTERM. Before it is called there is nothing to
// lose, and a signal ends the process at once.
func cancelOnSignal(cancel context.CancelFunc) {
	// Programs such as timeout send one signal twice. Only a later one means "stop at once".
	const echo = time.Second
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		time.Sleep(echo)
		signal.Stop(signals)
	}()
}
