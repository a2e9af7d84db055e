package httpapi

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// minCompressedBytes is about one packet, below which compression saves no time.
const minCompressedBytes = 1400

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	return compressor
}}

// compress returns body as gzip, or nothing unless that saves at least a tenth.
func compress(body []byte) []byte {
	compressor, buffer := compressors.Get().(*gzip.Writer), takeBuffer()
	defer releaseBuffer(buffer)
	defer compressors.Put(compressor)
	defer compressor.Reset(nil) // or the pool would keep the buffer alive
	compressor.Reset(buffer)
	if _, err := compressor.Write(body); err != nil || compressor.Close() != nil || buffer.Len() >= len(body)-len(body)/10 {
		return nil
	}
	return bytes.Clone(buffer.Bytes())
}

func acceptsGzip(acceptEncoding []string) bool {
	anyCoding := false
	for item := range strings.SplitSeq(strings.Join(acceptEncoding, ","), ",") {
		coding, parameter, _ := strings.Cut(strings.ToLower(item), ";")
		allowed := true
		if quality, found := strings.CutPrefix(strings.TrimSpace(parameter), "q="); found {
			value, err := strconv.ParseFloat(quality, 64)
			allowed = err == nil && value > 0
		}
		switch strings.TrimSpace(coding) {
		case "gzip":
			return allowed
		case "*":
			anyCoding = allowed
		}
	}
	return anyCoding
}
