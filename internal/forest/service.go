// Package forest runs the forests of one store: their heads, commit queues, catalogue and rights.
//
// Everything but a head is immutable, so a reader takes one revision and needs no lock. A writer stores new
// objects and then moves a head by compare-and-set. Callers come in through a Session, which is the only
// place where rights are checked.
package forest

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"treecms/internal/webhook"
	"treecms/store"
	"treecms/store/cache"
	"treecms/store/loader"
)

// DefaultCacheSize is the size of the shared cache unless Options give one.
const DefaultCacheSize = 256 << 20

// Options configure a Service. The zero value works.
type Options struct {
	CacheSize uint64 // bytes
	Logger    *slog.Logger
}

// Service is one server's access to a store. Any number may share a store that has a lease.
type Service struct {
	store store.Store
	cache *cache.Cache
	log   *slog.Logger
	lease time.Duration

	heads     sync.Map // headID -> *head
	catalog   *head
	decoded   atomic.Pointer[catalog]
	schemas   schemaCache
	tally     tally
	sender    atomic.Pointer[webhook.Sender] // nil until StartBackground
	lifetime  context.Context
	stop      context.CancelFunc
	closing   sync.RWMutex
	goroutine sync.WaitGroup
}

// New returns a service. It does not touch the store until it is asked something.
func New(s store.Store, options Options) *Service {
	if options.CacheSize == 0 {
		options.CacheSize = DefaultCacheSize
	}
	if options.Logger == nil {
		options.Logger = slog.Default()
	}
	service := &Service{store: s, cache: cache.New(s, options.CacheSize), log: options.Logger, lease: s.Lease(), schemas: newSchemaCache()}
	service.lifetime, service.stop = context.WithCancel(context.Background())
	service.catalog = service.head(uuid.Nil, catalogHead)
	return service
}

// Close stops background work and waits for it. It leaves the store open.
func (s *Service) Close() {
	s.closing.Lock()
	s.stop()
	s.closing.Unlock()
	s.goroutine.Wait()
	s.cache.Close()
}

// Ready reports whether the store answers.
func (s *Service) Ready(ctx context.Context) error {
	_, err := s.catalog.current(ctx)
	return err
}

// spawn runs work in the background, where Close waits for it. After Close its context is already done.
func (s *Service) spawn(work func(ctx context.Context)) {
	s.closing.RLock()
	defer s.closing.RUnlock()
	if s.lifetime.Err() != nil {
		go work(s.lifetime)
		return
	}
	s.goroutine.Go(func() { work(s.lifetime) })
}

func (s *Service) loader(forest uuid.UUID) *loader.Loader { return loader.New(s.cache, forest) }

// sleep waits, and reports whether the context is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
