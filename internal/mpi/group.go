package mpi

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/memory"
)

// Group is some ranks that make the same calls in the same order, such as a row of a grid of ranks.
// Its messages travel along a binomial tree, so a call takes log₂ Size steps each way.
type Group struct {
	Rank, Size int // the caller's position among the members, and their number

	world   *World
	ctx     context.Context
	members []int // nil for all ranks
	tag     int
}

// Group returns the group of these ranks, of which the caller is one. It sends nothing.
// Calls that may overlap in time between the same two ranks need different tags.
func (w *World) Group(ctx context.Context, tag int, members []int) Group {
	return Group{slices.Index(members, w.Rank()), len(members), w, ctx, members, tag}
}

func (w *World) everyone() Group {
	if w == nil {
		return Group{Size: 1}
	}
	return Group{w.Rank(), w.Size(), w, w.ctx, nil, everyoneTag}
}

// worldRank returns the world's rank of the member at a position, which wraps around.
func (g Group) worldRank(position int) int {
	if g.members == nil {
		return position % g.Size
	}
	return g.members[position%g.Size]
}

// tree returns the world's ranks of the caller's neighbours in a tree: no parent at the root, and the nearest child
// first. A child heads the members from itself up to the next child.
func (g Group) tree(root int) (parent, children []int) {
	rank := func(distance int) int { return g.worldRank(root + distance) }
	own := (g.Rank - root + g.Size) % g.Size
	for step := 1; own&step == 0 && own+step < g.Size; step *= 2 {
		children = append(children, rank(own+step))
	}
	if own > 0 {
		parent = []int{rank(own & (own - 1))}
	}
	return parent, children
}

// broadcastFrom returns the root's data.
func (g Group) broadcastFrom(root int, data []byte) ([]byte, error) {
	parent, children := g.tree(root)
	for _, rank := range parent {
		m, err := g.world.receive(g.ctx, rank, g.tag)
		if err != nil {
			return nil, err
		}
		data = m.Data
	}
	for _, rank := range slices.Backward(children) {
		g.world.link.Send(rank, g.tag, data)
	}
	return data, nil
}

// The kind of a collective call ends each message on its way up, so that a rank that has gone another way is found out.
const (
	reducing byte = iota
	gathering
	broadcasting
	leaving
)

// reduceToRoot merges all members' data, in their order. Member 0 gets the whole. merge may reuse own.
func (g Group) reduceToRoot(operation byte, data []byte, merge func(own, next []byte) ([]byte, error)) ([]byte, error) {
	parent, children := g.tree(0)
	for _, rank := range children {
		m, err := g.world.receive(g.ctx, rank, g.tag)
		last := len(m.Data) - 1
		if err != nil {
			return nil, err
		}
		if last < 0 || m.Data[last] != operation {
			return nil, errMismatch
		}
		data, err = merge(data, m.Data[:last])
		if err != nil {
			return nil, err
		}
	}
	for _, rank := range parent {
		g.world.link.Send(rank, g.tag, append(slices.Clip(data), operation))
	}
	return data, nil
}

// exchange gives every member the merger of all their data.
func (g Group) exchange(operation byte, data []byte, merge func(own, next []byte) ([]byte, error)) ([]byte, error) {
	data, err := g.reduceToRoot(operation, data, merge)
	if err != nil {
		return nil, err
	}
	return g.broadcastFrom(0, data)
}

func keepOwn(own, _ []byte) ([]byte, error) { return own, nil }

// Broadcast copies the values of the member at position root to the others. The root does not wait.
func (g Group) Broadcast(root int, values []float64) error {
	data, err := g.broadcastFrom(root, memory.Bytes(values))
	if err == nil && len(data) != 8*len(values) {
		return errMismatch
	} else if g.Rank != root {
		copy(memory.Bytes(values), data)
	}
	return err
}

// Reduce leaves on every member the same combination of all their values. combine folds next, which comes from
// later members, into own. It must be associative.
func (g Group) Reduce(values []float64, combine func(own, next []float64)) error {
	var other []float64
	data, err := g.exchange(reducing, memory.Bytes(values), func(own, next []byte) ([]byte, error) {
		if len(next) != len(own) {
			return nil, errMismatch
		}
		other = slices.Grow(other[:0], len(values))[:len(values)]
		copy(memory.Bytes(other), next)
		combine(values, other)
		return own, nil
	})
	copy(memory.Bytes(values), data)
	return err
}

// Sum replaces each value with its sum over the members.
func (g Group) Sum(values []float64) error {
	return g.Reduce(values, func(own, next []float64) {
		for i, value := range next {
			own[i] += value
		}
	})
}

func gather[T any](g Group, value T) (values []T, err error) {
	text, err := json.Marshal(value)
	if err == nil {
		text, err = g.exchange(gathering, text, func(own, next []byte) ([]byte, error) {
			return append(append(own, ','), next...), nil
		})
	}
	if err == nil {
		err = json.Unmarshal(slices.Concat([]byte("["), text, []byte("]")), &values)
	}
	return values, err
}
