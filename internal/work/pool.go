package work

import "sync"

// Pool lends each running job a worker of its own, such as a set of buffers.
type Pool[W any] struct {
	// New makes a worker when all others are in use.
	New func() W

	mutex sync.Mutex
	idle  []W
}

// Each is the package's Each, with a worker for every job.
func (p *Pool[W]) Each(n int, job func(worker W, i int)) {
	Each(n, func(i int) {
		worker := p.borrow()
		job(worker, i)
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.idle = append(p.idle, worker)
	})
}

func (p *Pool[W]) borrow() (worker W) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return p.New()
	}
	worker, p.idle = p.idle[len(p.idle)-1], p.idle[:len(p.idle)-1]
	return worker
}
