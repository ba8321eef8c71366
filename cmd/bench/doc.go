// Command bench times pileup beside its baselines and rewrites the tables of
// docs/performance.md and docs/benchmarks.md, which describes the method. Run
// it from the top of the repository:
//
//	go run ./cmd/bench
package main
