package embedded

import (
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

const memTableSize = 16 << 20

// options suits a stream of immutable values under random keys, read by key through a cache of our own.
func options(lock *pebble.Lock) *pebble.Options {
	o := &pebble.Options{
		Lock:               lock,
		FormatMajorVersion: pebble.FormatValueSeparation,
		Merger:             keepGreatest,
		Logger:             logger{},
		EventListener: &pebble.EventListener{
			// Pebble would end the process. The read fails instead, and the rest stays in service.
			DataCorruption: func(info pebble.DataCorruptionInfo) {
				slog.Error("a file of the store is damaged", "file", info.Path, "error", info.Details)
			},
		},

		// Memtables start small and grow with use. Pebble counts them against the block cache, which
		// would have no room for filters and indexes if it were not this much larger.
		MemTableSize:                memTableSize,
		MemTableStopWritesThreshold: 4,
		CacheSize:                   3*memTableSize + 24<<20,
		MaxOpenFiles:                4096,

		// Every flush overlaps every other, so compact many at once, into few files.
		L0CompactionThreshold: 8,
		L0StopWritesThreshold: 64,
		FlushSplitBytes:       1 << 30,
		LBaseMaxBytes:         1 << 30,
	}
	for level := range o.Levels {
		o.Levels[level].FilterPolicy = bloom.FilterPolicy(10)
		o.TargetFileSizes[level] = 4 * memTableSize
	}
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })

	// Values go to blob files, so that compactions move only their keys.
	o.Experimental.ValueSeparationPolicy = func() pebble.ValueSeparationPolicy {
		return pebble.ValueSeparationPolicy{
			Enabled:               true,
			MinimumSize:           256,
			MaxBlobReferenceDepth: 256,
			RewriteMinimumAge:     10 * time.Minute,
			TargetGarbageRatio:    0.3,
		}
	}
	return o
}

// logger passes Pebble's messages to slog.
type logger struct{}

func (logger) Infof(format string, args ...any) {
	slog.Debug("pebble", "detail", fmt.Sprintf(format, args...))
}

func (logger) Errorf(format string, args ...any) {
	slog.Error("pebble", "detail", fmt.Sprintf(format, args...))
}

// Fatalf ends the process: Pebble cannot go on after a failed log write, and a panic might be recovered.
func (l logger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	os.Exit(1)
}
