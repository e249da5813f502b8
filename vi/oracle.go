package vi

// An Oracle is the source of noisy values of V. It is safe for concurrent use.
type Oracle interface {
	// Open returns a sampler for one goroutine. A request asks only for what the problem's
	// Traits promise. Opening the same kind of request again is cheap.
	Open(Request) (Sampler, error)
}

// Outputs selects what a sampler computes. The rows of the output are stacked in this order.
type Outputs uint8

const (
	// Operator is V, a row for each coordinate.
	Operator Outputs = 1 << iota
	// Reports has a row for each entry of Problem.Reports.
	Reports
	// Costs has a row for each of Problem.Players: what it minimizes, without multipliers' terms.
	Costs
	// JumpArguments has Traits.Jumps rows: the values z whose signs switch V or a report.
	JumpArguments
	// States has Traits.States rows: the Markov state that the call starts from.
	States
)

// A Request describes a sampler. The rows of its input are x, then a direction if Tangent is set,
// then a width for each jump if Smoothed is set.
type Request struct {
	Lanes   int
	Outputs Outputs
	// Held promises that the input stays the same from one Seed to the next, so that what depends
	// on the input alone may be computed once.
	Held bool
	// Averaged, with Held, makes the sampler an Averager, whose Eval need not fill its output.
	// It needs Traits.AveragedWork.
	Averaged bool
	// Tangent asks for the outputs' derivative along the direction, on the same draw.
	// It needs Traits.Differentiable.
	Tangent bool
	// Smoothed replaces each jump's sign(z) by z/√(z² + width²). A zero width leaves it as it is.
	Smoothed bool
}

// A Sampler evaluates an oracle on a block. Each lane has its own stream of noise, which depends
// on its seed alone: not on its position, on the other lanes or on the request.
type Sampler interface {
	// Seed restarts each lane's stream, and its Markov state, from one seed a lane.
	Seed(seeds []uint64)
	// Draw moves on to fresh noise. A Markov state advances as the latest Eval left it.
	Draw()
	// Eval fills out from in, on the current draw. A value that is not finite is no error.
	Eval(in, out Block) error
	// Close releases the sampler.
	Close() error
}

// A Mirrorer is a sampler of a problem with Traits.Mirrors.
type Mirrorer interface {
	// Mirror replaces the current draw by its antithetic image, which has the same law.
	Mirror()
}

// An Averager is a sampler that is asked only for means. What is linear in the noise need then be
// computed once, on the means of its parts, and not at every draw.
type Averager interface {
	// Count adds the latest Eval to each lane's running sums, which Seed clears.
	Count()
	// Average fills out with each lane's mean over the Evals counted.
	Average(in, out Block)
}

// A RowSelector is a sampler of a problem with TableNoise.
type RowSelector interface {
	// SelectRows takes the place of Draw: lane l gets row first+l, or the last row past the end.
	SelectRows(first int)
}

// A Resumer is a sampler whose streams can be stored. Both methods apply just before a Draw.
type Resumer interface {
	// State appends all that a lane's future draws depend on.
	State(lane int, to []uint64) []uint64
	// Restore undoes State.
	Restore(lane int, state []uint64) error
}

// An Explainer is a sampler that can trace a value that is not finite to its origin.
type Explainer interface {
	// Explain names the first expression that is not finite in a lane of in, on the current draw.
	// It returns "" if there is none.
	Explain(in Block, lane int) string
}

// Noise is the kind of an oracle's randomness.
type Noise uint8

const (
	// IndependentNoise is drawn afresh at each call.
	IndependentNoise Noise = iota
	// NoNoise means that the outputs depend on the input alone.
	NoNoise
	// TableNoise is one of Traits.TableRows equally likely rows, and nothing else.
	TableNoise
	// MarkovNoise carries a state from one call to the next.
	MarkovNoise
)

// Traits say what an oracle offers beyond sampling. The zero value promises nothing.
type Traits struct {
	Noise     Noise
	TableRows int
	// Replays is set if equal seeds give equal draws, and Eval can be repeated on one draw.
	Replays bool
	// Mirrors is set if samplers are Mirrorers.
	Mirrors bool
	// Differentiable is set if the mean of a smoothed Tangent is the derivative of the smoothed
	// mean. It is not when, say, the chance of a discrete event depends on x.
	Differentiable bool
	// HasCosts is set if Costs may be requested.
	HasCosts bool
	// Jumps counts the entries, in V and the reports, that are discontinuous in x and can be Smoothed.
	Jumps int
	// States counts the entries of a Markov state that can be shown.
	States int
	// SmoothNoise is set if the outputs are known to be smooth in continuous draws, so that no
	// rare event hides in a branch.
	// SmoothOperator is the same for V alone.
	SmoothNoise, SmoothOperator bool
	// BoundedBranches is set if V branches on noise, and all such noise is known to be bounded.
	BoundedBranches bool
	// RarestEvent is about the least chance of an outcome of up to three discrete draws with constant
	// parameters (for a count, of not being zero), or 0 if there are none.
	RarestEvent float64
	// Work is roughly the arithmetic operations in a call, or 0 if unknown. It sizes blocks and
	// budgets, which must not depend on the clock.
	Work int
	// AveragedWork is the arithmetic that is left in a call of an Averager of V and the reports, or
	// 0 if there are no Averagers.
	AveragedWork int
	// Width is the number of entries in the largest array that a call computes, or 0 if unknown.
	Width int
}
