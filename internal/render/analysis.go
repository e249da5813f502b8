package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/poise/poise"
)

// Analysis describes the result of an analysis.
func Analysis(a *poise.Analysis) Document {
	doc := subject(a.Subject)
	if a.Findings == nil {
		return doc
	}
	doc.Warnings = a.Warnings
	doc.Sections = append(doc.Sections,
		coordinates(a), assumptions(a), constants(a), tradeOff(a), steps(a), stationaryLaw(a), omissions("Not given", a.Withheld))
	return doc
}

// subject starts the document of an analysis or a study.
func subject(s poise.Subject) Document {
	doc := Document{Status: s.Status, Reason: s.Reason, Summary: cost(s.OracleCalls, s.Seconds, s.Seed)}
	if s.Choice != "" {
		doc.Sections = []Section{{Notes: []string{s.Choice}}}
	}
	return doc
}

// A coordinateField is a number for each coordinate.
type coordinateField struct {
	name, title string
	digits      int
	values      []float64
}

// coordinateFields leaves out what the analysis withheld.
func coordinateFields(a *poise.Analysis) []coordinateField {
	fields := []coordinateField{{"solution", "x*", 4, a.Solution}}
	if a.Findings != nil {
		fields = append(fields,
			coordinateField{"bias_slope", "bias slope Δ", 4, a.BiasSlope},
			coordinateField{"bias_slope_se", "its s.e.", 2, a.BiasSlopeSE},
			coordinateField{"stationary_sd", "stationary sd", 4, deviations(a.StationaryCovariance)},
			coordinateField{"asymptotic_sd", "asymptotic sd", 4, deviations(a.AsymptoticCovariance)})
	}
	return slices.DeleteFunc(fields, func(f coordinateField) bool { return len(f.values) != len(a.Names) })
}

func deviations(covariance [][]float64) []float64 {
	sd := make([]float64, len(covariance))
	for i := range sd {
		sd[i] = math.Sqrt(max(covariance[i][i], 0))
	}
	return sd
}

func coordinates(a *poise.Analysis) Section {
	fields, columns := coordinateFields(a), []Column{words("name")}
	for _, field := range fields {
		columns = append(columns, numbers(field.title))
	}
	section := Section{Table: &Table{
		Columns: columns,
		Len:     len(a.Names),
		Group:   func(i int) string { return arrayName(a.Names[i]) },
		Row: func(i int) []string {
			cells := []string{a.Names[i]}
			for _, field := range fields {
				cells = append(cells, significant(field.values[i], field.digits))
			}
			return cells
		},
	}}
	if a.BiasSlope != nil {
		section.Notes = append(section.Notes, "At a small step γ the stationary mean is x* + γΔ (Theorem 6).")
	}
	if a.StationaryCovariance != nil {
		section.Notes = append(section.Notes, fmt.Sprintf("The stationary sd is at step %s. The whole matrices are in the JSON.", short(a.Step)))
	}
	return section
}

func assumptions(a *poise.Analysis) Section {
	section := Section{Heading: "Assumptions"}
	var rows [][]string
	var places []string // of one assumption, which may have a row for each method
	for i, assumption := range a.Assumptions {
		verdict := "holds"
		if !assumption.Holds {
			verdict = "FAILS"
		}
		rows = append(rows, []string{fmt.Sprintf("%d %s", assumption.Number, assumption.Name), verdict, assumption.Finding})
		if example := assumption.Counterexample; example != nil {
			places = append(places, counterexample(example))
		}
		if last := i+1 == len(a.Assumptions) || a.Assumptions[i+1].Number != assumption.Number; last && places != nil {
			section.Notes = append(section.Notes, fmt.Sprintf("Assumption %d fails %s.", assumption.Number, strings.Join(slices.Compact(places), ", and ")))
			places = nil
		}
	}
	section.Table = facts(rows)
	return section
}

func counterexample(c *poise.Counterexample) string {
	const mostCoordinates = 6
	digits := 4
	point := func(x []float64) string {
		entries := make([]string, len(x))
		for i := range x {
			entries[i] = significant(x[i], digits)
		}
		return "(" + strings.Join(entries, ", ") + ")"
	}
	switch {
	case len(c.X) > mostCoordinates:
		return "at a counterexample that is in the JSON"
	case c.Y != nil:
		for digits < 17 && point(c.X) == point(c.Y) {
			digits++
		}
		return "between " + point(c.X) + " and " + point(c.Y)
	}
	return "at " + point(c.X)
}

func optional(x *float64) string {
	if x == nil {
		return "-"
	}
	return short(*x)
}

func constants(a *poise.Analysis) Section {
	c := a.Constants
	return Section{Heading: "Constants", Notes: []string{a.Region.Note}, Table: tableOf(
		[]Column{numbers("μ"), numbers("λ"), numbers("ℓ"), numbers("L"), numbers("σ²"), numbers("ρ"), numbers("b"), numbers("R")},
		[][]string{{
			optional(c.Mu), optional(c.Lambda), optional(c.Lipschitz), optional(c.Growth),
			optional(c.Sigma2), optional(c.Rho), optional(c.Bias), short(c.SolutionNorm),
		}})}
}

func tradeOff(a *poise.Analysis) Section {
	if len(a.TradeOff) == 0 {
		return Section{}
	}
	var rows [][]string
	for _, t := range a.TradeOff {
		remark := ""
		if t.AtEdge {
			remark = "grows with the region"
		}
		rows = append(rows, []string{short(t.Mu), short(t.Lambda), remark})
	}
	return Section{Table: tableOf([]Column{numbers("μ"), numbers("least λ"), words("")}, rows)}
}

func steps(a *poise.Analysis) Section {
	rows := [][]string{
		{"safe step (Theorem 1)", optional(a.SafeStep.SGDA), optional(a.SafeStep.SEG)},
		{"largest stable step", optional(a.StableStep.SGDA), optional(a.StableStep.SEG)},
	}
	section := Section{Heading: "Steps"}
	if a.Guarantee.SGDA != nil || a.Guarantee.SEG != nil {
		sgda, seg := guarantee(a.Guarantee.SGDA), guarantee(a.Guarantee.SEG)
		for i, name := range []string{"guarantee at step", "c₁", "c₂"} {
			rows = append(rows, []string{name, sgda[i], seg[i]})
		}
		section.Notes = []string{"The guarantee is E‖x_t − x*‖² ≤ (1 − c₁)^t ‖x₀ − x*‖² + c₂."}
	}
	section.Table = tableOf([]Column{words(""), numbers("SGDA"), numbers("SEG")}, rows)
	return section
}

func guarantee(g *poise.Guarantee) [3]string {
	if g == nil {
		return [3]string{"-", "-", "-"}
	}
	return [3]string{short(g.Step), short(g.C1), short(g.C2)}
}

func stationaryLaw(a *poise.Analysis) Section {
	section := Section{Heading: fmt.Sprintf("%s at step %s", strings.ToUpper(a.Method), short(a.Step))}
	rows := slices.DeleteFunc([][]string{
		{"mixing rate", optional(a.Mixing.Predicted), optional(a.Mixing.Measured), "-"},
		comparison("E‖x − x*‖²", a.SquaredError),
		comparison("E⟨V(x), x − x*⟩ (Theorem 5)", a.Gap),
		comparison("duality gap", poise.Comparison{Measured: a.DualityGap}),
	}, func(row []string) bool { return row[1] == "-" && row[2] == "-" })
	if len(rows) > 0 {
		section.Table = tableOf([]Column{words(""), numbers("predicted"), numbers("measured"), numbers("its s.e.")}, rows)
	}
	note := func(format string, args ...any) { section.Notes = append(section.Notes, fmt.Sprintf(format, args...)) }
	if d := a.Drift; d != nil {
		promise := "is not guaranteed at this step"
		if d.Guaranteed {
			promise = "is guaranteed"
		}
		note("The drift condition %s, and held at %s of %s (worst ratio %s).",
			promise, count(d.Points-d.Violations), counted(d.Points, "point"), short(d.WorstRatio))
	}
	if m := a.Minorization; m != nil {
		note("Minorization holds with δ = 10^%s within %s of the solution.", short(m.Log10Delta), short(m.Radius))
	}
	if a.BiasBound != nil {
		note("A test function with Lipschitz constant 1 has a bias of at most %s (Theorem 2).", short(*a.BiasBound))
	}
	if section.Table == nil && section.Notes == nil {
		return Section{}
	}
	return section
}

func comparison(name string, c poise.Comparison) []string {
	if c.Measured == nil {
		return []string{name, optional(c.Predicted), "-", "-"}
	}
	return []string{name, optional(c.Predicted), short(c.Measured.Value), significant(c.Measured.SE, 2)}
}

func omissions(heading string, omitted []poise.Omission) Section {
	if len(omitted) == 0 {
		return Section{}
	}
	section := Section{Heading: heading}
	for _, o := range omitted {
		section.Notes = append(section.Notes, strings.Join(o.What, ", ")+": "+o.Reason)
	}
	return section
}
