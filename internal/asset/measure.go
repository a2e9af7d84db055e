package asset

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"io"
	"math"
	"strconv"
	"strings"
)

// measure returns an image's dimensions from its header, or zeros if it is of another type or malformed.
func measure(mediaType string, file io.Reader) (width, height int) {
	in := bufio.NewReader(file)
	header := make([]byte, 30)
	start, _ := in.Peek(len(header))
	copy(header, start)
	switch mediaType {
	case "image/png":
		if string(header[12:16]) == "IHDR" {
			width, height = int(binary.BigEndian.Uint32(header[16:])), int(binary.BigEndian.Uint32(header[20:]))
		}
	case "image/gif":
		width, height = int(binary.LittleEndian.Uint16(header[6:])), int(binary.LittleEndian.Uint16(header[8:]))
	case "image/webp":
		width, height = measureWebP(header)
	case "image/jpeg":
		width, height = measureJPEG(in)
	case svgType:
		if root := svgRoot(in); root != nil {
			width, height = measureSVG(root.Attr)
		}
	}
	if min(width, height) <= 0 || max(width, height) > math.MaxInt32 {
		return 0, 0
	}
	return width, height
}

func measureWebP(header []byte) (width, height int) {
	bits := func(at, skip, count int) int {
		return int(binary.LittleEndian.Uint32(header[at:])>>skip) & (1<<count - 1)
	}
	switch string(header[12:16]) {
	case "VP8 ":
		return bits(26, 0, 14), bits(26, 16, 14)
	case "VP8L":
		return bits(21, 0, 14) + 1, bits(21, 14, 14) + 1
	case "VP8X":
		return bits(24, 0, 24) + 1, bits(26, 8, 24) + 1
	}
	return 0, 0
}

// measureJPEG walks the segments up to the frame header. Cameras store a portrait on its side, and say so in Exif.
func measureJPEG(in *bufio.Reader) (width, height int) {
	const startOfImage, startOfScan, application1 = 0xd8, 0xda, 0xe1
	sideways := false
	buffer := make([]byte, math.MaxUint16)
	for {
		mark, err := in.Peek(4)
		if err != nil || mark[0] == 0xff && mark[1] == startOfScan {
			return 0, 0
		}
		kind, length := mark[1], int(binary.BigEndian.Uint16(mark[2:]))
		if mark[0] != 0xff || kind == 0xff || kind == 0 || kind == startOfImage { // nothing with a length
			_, _ = in.Discard(1)
			continue
		}
		_, _ = in.Discard(4)
		segment := buffer[:max(length-2, 0)]
		if _, err := io.ReadFull(in, segment); err != nil {
			return 0, 0
		}
		if exif, ok := bytes.CutPrefix(segment, []byte("Exif\x00\x00")); ok && kind == application1 {
			sideways = liesSideways(exif)
		}
		// Of the markers C0 to CF, three are tables and the others frames.
		if kind&0xf0 == 0xc0 && kind != 0xc4 && kind != 0xc8 && kind != 0xcc && len(segment) >= 5 {
			height, width = int(binary.BigEndian.Uint16(segment[1:])), int(binary.BigEndian.Uint16(segment[3:]))
			if sideways {
				return height, width
			}
			return width, height
		}
	}
}

// liesSideways reports whether the orientation in Exif data swaps width and height.
func liesSideways(exif []byte) bool {
	const orientationTag, entrySize = 0x0112, 12
	if len(exif) < 8 {
		return false
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := exif[min(int64(order.Uint32(exif[4:])), int64(len(exif)-2)):]
	entries := directory[2:]
	for range min(int(order.Uint16(directory)), len(entries)/entrySize) {
		if order.Uint16(entries) == orientationTag {
			orientation := order.Uint16(entries[8:])
			return orientation >= 5 && orientation <= 8
		}
		entries = entries[entrySize:]
	}
	return false
}

// measureSVG takes the root's width and height, and from its viewBox whatever they leave open.
func measureSVG(attrs []xml.Attr) (width, height int) {
	var w, h, boxW, boxH float64
	for _, attr := range attrs {
		switch attr.Name {
		case xml.Name{Local: "width"}:
			w = pixels(attr.Value)
		case xml.Name{Local: "height"}:
			h = pixels(attr.Value)
		case xml.Name{Local: "viewBox"}:
			if box := strings.Fields(strings.ReplaceAll(attr.Value, ",", " ")); len(box) == 4 {
				boxW, boxH = pixels(box[2]), pixels(box[3])
			}
		}
	}
	switch {
	case boxW == 0 || boxH == 0:
	case w == 0 && h == 0:
		w, h = boxW, boxH
	case w == 0:
		w = h * boxW / boxH
	case h == 0:
		h = w * boxH / boxW
	}
	if max(w, h) > math.MaxInt32 {
		return 0, 0
	}
	return int(math.Round(w)), int(math.Round(h))
}

var pixelsPer = map[string]float64{"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "pt": 96.0 / 72, "pc": 16}

// pixels converts an absolute CSS length. Any other gives zero.
func pixels(length string) float64 {
	length = strings.ToLower(strings.TrimSpace(length))
	digits := strings.TrimRight(length, "abcdefghijklmnopqrstuvwxyz")
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || number < 0 || number > math.MaxInt32 {
		return 0
	}
	return number * pixelsPer[length[len(digits):]]
}
