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

// compress writes body to buffer as gzip, and reports whether that saved at least a tenth.
func compress(buffer *bytes.Buffer, body []byte) bool {
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	defer compressor.Reset(nil) // or the pool would keep the buffer alive
	compressor.Reset(buffer)
	_, err := compressor.Write(body)
	return err == nil && compressor.Close() == nil && buffer.Len() < len(body)-len(body)/10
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
