package model

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/poise/poise/vi"
)

func TestTheModelSettlesWhetherCommasAreDecimalMarks(t *testing.T) {
	const (
		doubtful = "1,5\n2,25\n3,75\n"
		total    = "var x\noperator sum(A) - x on x"
	)
	var long strings.Builder
	for i := range 150 {
		fmt.Fprintf(&long, "1,%d\n", 10+i)
	}
	for _, c := range []struct {
		file, model string
		want        []float64 // V at 0, or nil if the file must be refused
	}{
		{doubtful, total, nil},
		{doubtful, "var x\nrandom r ~ row(A)\noperator r[1] - x on x", nil},
		{doubtful, "let c = flatten(A)\nvar x[len(c)]\noperator c - x on x", nil},
		{doubtful, "var x[3]\noperator flatten(A) - x on x", nil},
		{doubtful, "var x[3]\noperator A - x on x", nil},
		{doubtful, "var x\noperator flatten(A) @ flatten(matrix(\"b.csv\")) - x on x", nil},
		{"sep=;\n" + doubtful, total, []float64{7.5}},
		{"sep=,\n" + doubtful, total, []float64{111}},
		{"a,b\n" + doubtful, total, []float64{111}},
		{"1,\n2,\n", total, []float64{3}},
		{"1, 5\n2, 25\n", total, []float64{33}},
		{"1,5\n2,-25\n", total, []float64{-17}},
		{long.String(), total, []float64{150 + 150*(10+159)/2}},
		{doubtful, "var x[3]\noperator A[:, 2] - x on x", []float64{5, 25, 75}},
		{doubtful, "var x[3]\noperator A @ [1, 1] - x on x", []float64{6, 27, 78}},
		{"1,5\n1,5\n", "var x[2]\nrandom r ~ row(A)\noperator r - x on x", []float64{1, 5}},
		{doubtful, "var x[3, 2]\noperator A - x on x", []float64{1, 5, 2, 25, 3, 75}},
	} {
		files := fstest.MapFS{"a.csv": {Data: []byte(c.file)}, "b.csv": {Data: []byte(c.file)}}
		m, err := Parse("m.poise", []byte("let A = matrix(\"a.csv\")\n"+c.model), Options{Files: files})
		switch {
		case c.want == nil:
			if err == nil || !strings.Contains(err.Error(), "a.csv: the commas may be decimal marks") {
				t.Errorf("%q with %q: got %v, want a question about the commas", c.model, c.file, err)
			}
		case err != nil:
			t.Errorf("%q with %q: %v", c.model, c.file, err)
		default:
			if got := evaluate(t, m.Problem, vi.Operator, make([]float64, len(c.want))); !near(got, c.want, 1e-12) {
				t.Errorf("%q with %q: got %v, want %v", c.model, c.file, got, c.want)
			}
		}
	}
}

func TestAnUnrelatedErrorDoesNotBlameTheCommas(t *testing.T) {
	files := fstest.MapFS{"a.csv": {Data: []byte("3,0\n5,1\n")}}
	_, err := Parse("m.poise", []byte("let A = matrix(\"a.csv\")\nvar x[2]\noperator A @ x on x\nreport slip"), Options{Files: files})
	if err == nil || strings.Contains(err.Error(), "commas") {
		t.Errorf("got %v, want only the undefined name", err)
	}
}

func TestTheModelSettlesWhetherAFirstRowIsAHeader(t *testing.T) {
	const (
		total    = "var x\noperator sum(A) / len(A) - x on x"
		three    = "var x[3]\noperator flatten(A) - x on x"
		paired   = "var x\noperator flatten(matrix(\"b.csv\")) @ A[:, 1] - x on x"
		outcomes = "0\n1\n0\n0\n1\n0\n1\n1\n"
	)
	for _, c := range []struct {
		a, b, model string
		want        []float64 // V at 0, or nil if a.csv must be refused
		noted       bool
	}{
		{a: "0\n5\n7\n", model: total},
		{a: "0\n2.5\n", model: total},
		{a: "+,5\n-,3\n", model: total, want: []float64{4}},
		{a: "0\n0.0\n1.0\n0.0\n0.0\n", model: total},
		{a: "0,1\n5,-7\n2,4\n", model: total},
		{a: "0,1\n3,0\n5,1\n", model: "var x[2]\noperator A @ x on x"},
		{a: "0\n5\n7\n9\n", model: three},
		{a: "0\n0\n0\n0\n", model: three},
		{a: "0,1\n5,7\n2,4\n", b: "0\n3\n4\n", model: paired},
		{a: "0\n5\n7\n", b: "0\n3\n4\n", model: paired + "\nreport last = matrix(\"c.csv\")[4, 1]"},
		{a: "0\n5\n7\n", model: three, want: []float64{0, 5, 7}},
		{a: "0,1\n1,2\n2,0\n", model: "var x[3]\noperator A[:, 2] - x on x", want: []float64{1, 2, 0}},
		{a: "0,1,2\n1,2,3\n2,3,4\n", model: "var x[3]\noperator A @ (x + 1) on x", want: []float64{3, 6, 9}},
		{a: "0\n5\n7\n", b: "2\n3\n4\n", model: paired, want: []float64{43}},
		{a: "0.0\n5\n7\n", model: total, want: []float64{4}},
		{a: "# 0\n0\n5\n7\n", model: total, want: []float64{4}},
		{a: "count\n0\n5\n7\n", model: total, want: []float64{4}},
		{a: "count,\n0,\n5,\n7,\n", model: total, want: []float64{4}},
		{a: outcomes, model: total, want: []float64{0.5}, noted: true},
		{a: outcomes, b: strings.Repeat("2\n", 8), model: paired, want: []float64{8}},
		{a: "0,1\n0.5,0.5\n", model: total, want: []float64{1}, noted: true},
	} {
		files := fstest.MapFS{"a.csv": {Data: []byte(c.a)}, "b.csv": {Data: []byte(c.b)}, "c.csv": {Data: []byte("0\n1\n2\n3\n")}}
		m, err := Parse("m.poise", []byte("let A = matrix(\"a.csv\")\n"+c.model), Options{Files: files})
		const told = "a.csv: line 1: a row that counts up from 0"
		switch {
		case c.want == nil:
			if err == nil || !strings.Contains(err.Error(), told) {
				t.Errorf("%q with %q: got %v, want a question about the header", c.model, c.a, err)
			}
		case err != nil:
			t.Errorf("%q with %q: %v", c.model, c.a, err)
		default:
			got := evaluate(t, m.Problem, vi.Operator, make([]float64, len(c.want)))
			if !near(got, c.want, 1e-12) || strings.Contains(fmt.Sprint(m.Problem.Notes), told) != c.noted {
				t.Errorf("%q with %q: got %v and the notes %q, want %v", c.model, c.a, got, m.Problem.Notes, c.want)
			}
		}
	}
}

func TestAMistypedFirstValueIsNotSkippedInSilence(t *testing.T) {
	const (
		anyLength = "var x\noperator sum(A) - x on x"
		two       = "var x\noperator flatten(A) @ [1, 1] - x on x"
		three     = "var x\noperator flatten(A) @ [1, 1, 1] - x on x"
	)
	// outcome is what becomes of a heading above the values 4 and 7.
	outcome := func(layout, heading, model string) string {
		file := fmt.Sprintf(layout, heading)
		told := fmt.Sprintf("a.csv: line %d: %q", 1+strings.Count(layout[:strings.Index(layout, "%")], "\n"), heading)
		m, err := Parse("m.poise", []byte("let A = matrix(\"a.csv\")\n"+model), Options{Files: fstest.MapFS{"a.csv": {Data: []byte(file)}}})
		switch {
		case err != nil && strings.Contains(err.Error(), told):
			return "asked"
		case err != nil:
			return err.Error()
		case evaluate(t, m.Problem, vi.Operator, []float64{0})[0] != 4+7:
			return "misread"
		case strings.Contains(fmt.Sprint(m.Problem.Notes), told):
			return "noted"
		}
		return "skipped"
	}
	for want, headings := range map[string][]string{
		"asked":   {"about 0", "ca. 3.5", "USD -12", "1O5", "O.5", "-l.25", "1..5", "1/2", "10-12", "12 m2", "1.5D+00", "?", "-"},
		"noted":   {"about 12", "Week 1", "Week 01", "less than 0.5", "Demand at a price of 2.5", "2024Q1"},
		"skipped": {"demand", "x1", "q0", "x_1", "O2", "PM2.5", "Demand 2024", "Demand 2024 (MW)", "is true", "(MW)", "需要"},
	} {
		for _, heading := range headings {
			for _, layout := range []string{"%s\n4\n7\n", "demand\n%s\n4\n7\n", ";%s;\r\n;4;\r\n;7;\r\n", "\"%s\"\n4\n7\n"} {
				if got := outcome(layout, heading, anyLength); got != want {
					t.Errorf("%q in %q: %s, want %s", heading, layout, got, want)
				}
			}
			if got := outcome("# %s\n4\n7\n", heading, anyLength); got != "skipped" {
				t.Errorf("%q as a comment: %s", heading, got)
			}
			if got := outcome("%s\n4\n7\n", heading, two); got != "skipped" {
				t.Errorf("%q where only two values fit: %s", heading, got)
			}
			if got := outcome("%s\n4\n7\n", heading, three); want != "skipped" && got != "asked" {
				t.Errorf("%q where only three values fit: %s", heading, got)
			}
		}
	}
}
