package vi

// A Method is one step of a Markov chain, written for a block of chains. It holds no state of its
// own and is safe for concurrent use.
type Method interface {
	// Name is the method's name in results.
	Name() string
	// Memory is how many blocks shaped like x a step needs. The first kept of them start at zero
	// and carry over from step to step, so checkpoints hold them; the rest are scratch.
	Memory() (kept, scratch int)
	// Step advances x in place.
	Step(w Walk, x Block, memory []Block, step float64)
}

// A Walk gives a method the problem. Its driver deals with the oracle's errors.
type Walk interface {
	// Sample returns V at a point on fresh noise. The block is valid until the next sample.
	Sample(at Block) Block
	// Resample is like Sample, on the noise of the latest sample.
	Resample(at Block) Block
	// Move sets to = Π(from − step·direction). All are shaped like x, and to may be from.
	Move(to, from Block, step float64, direction Block)
}
