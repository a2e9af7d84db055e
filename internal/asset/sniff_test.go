package asset

import (
	"bytes"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
)

type sample struct {
	file, mediaType string
	width, height   int
}

func samples() []sample {
	var asPNG, asJPEG, asGIF bytes.Buffer
	picture := image.NewGray(image.Rect(0, 0, 300, 20))
	_, _, _ = png.Encode(&asPNG, picture), jpeg.Encode(&asJPEG, picture, nil), gif.Encode(&asGIF, picture, nil)
	jpegWith := func(segments string) string { return asJPEG.String()[:2] + segments + asJPEG.String()[2:] }
	exif := func(tiff string) string { return jpegWith("\xff\xe1\x00\x22Exif\x00\x00" + tiff + "\x00\x00\x00\x00") }
	const webp = "RIFF\x00\x01\x00\x00WEBP"
	return []sample{
		{asPNG.String(), "image/png", 300, 20},
		{asGIF.String(), "image/gif", 300, 20},
		{asJPEG.String(), "image/jpeg", 300, 20},
		{jpegWith(strings.Repeat("\xff\xe2\xff\xff"+strings.Repeat("\xff\xc0x", 65533/3)+"x", 9)), "image/jpeg", 300, 20},
		{exif("MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"), "image/jpeg", 20, 300},
		{exif("II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x08\x00\x00\x00"), "image/jpeg", 20, 300},
		{exif("II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x03\x00\x00\x00"), "image/jpeg", 300, 20},
		{webp + "VP8 \x00\x01\x00\x00\x10\x02\x00\x9d\x01\x2a\x2c\x01\x14\x00", "image/webp", 300, 20},
		{webp + "VP8L\x00\x01\x00\x00\x2f\x2b\xc1\x04\x00", "image/webp", 300, 20},
		{webp + "VP8X\x0a\x00\x00\x00\x10\x00\x00\x00\x2b\x01\x00\x13\x00\x00", "image/webp", 300, 20},
		{`<svg xmlns="http://www.w3.org/2000/svg" width="300px" height="20"/>`, svgType, 300, 20},
		{"\ufeff<?xml version='1.0' encoding='iso-8859-1'?>\r\n<!-- c -->\r\n<!DOCTYPE svg [<!ENTITY ns 'x'>]>\r\n<svg xmlns='&ns;' width='1in' viewBox='0,0,4,2'>", svgType, 96, 48},
		{`<svg width="100%" viewBox="-1 -1 24 12.2"></svg>`, svgType, 24, 12},
		{`<svg width="1e300" height="1"></svg>`, svgType, 0, 0},
		{"\x00\x00\x00\x1cftypavif\x00\x00\x00\x00avifmif1miaf", "image/avif", 0, 0},
		{"\x00\x00\x00\x1cftypmif1\x00\x00\x00\x00iso8avifmiaf", "image/avif", 0, 0},
		{"\x00\x00\x00\x18ftypisom\x00\x00\x02\x00isomiso2", "video/mp4", 0, 0},
		{"\x00\x00\x00\x14ftypqt  \x00\x00\x00\x00qt  ", "video/quicktime", 0, 0},
		{"\x1a\x45\xdf\xa3\x9f\x42\x86", "video/webm", 0, 0},
		{"wOF2\x00\x01\x00\x00", "font/woff2", 0, 0},
		{"wOFF\x00\x01\x00\x00", "font/woff", 0, 0},
		{"\x00\x01\x00\x00\x00\x0e", "font/ttf", 0, 0},
		{"%PDF-1.7\n", "application/pdf", 0, 0},
		{"<!doctype html><body><svg></svg>", "text/html", 0, 0},
		{"\ufeff<HTML><p>x", "text/html", 0, 0},
		{"body{margin:0}", "text/css", 0, 0},
		{"\ufeff/* a\r\n b */\r\n:root {\r\n  /* c */ --ink: #000;\r\n}", "text/css", 0, 0},
		{".empty {}\na[href^='http']:not(.b) > *, h1 { color: red }", "text/css", 0, 0},
		{".a { .b { color: red } }", "text/css", 0, 0},
		{`@import url("a.css");`, "text/css", 0, 0},
		{"const a = {b: 1};", "text/plain", 0, 0},
		{`{"a": 1}`, "text/plain", 0, 0},
		{"BMW prices: see below", "text/plain", 0, 0},
		{"WEBVTT\n\n00:01.000 --> 00:02.000\nHello", "text/vtt", 0, 0},
		{"\x00\x02\x03", "application/octet-stream", 0, 0},
	}
}

func TestTypeAndDimensionsComeFromTheBytes(t *testing.T) {
	for _, want := range samples() {
		b := newBlocks()
		got := stat(t, b, write(t, b, []byte(want.file)).ID)
		if got.Type != want.mediaType || got.Width != want.width || got.Height != want.height || got.Size != int64(len(want.file)) {
			t.Errorf("%.60q: got %s %dx%d, want %s %dx%d", want.file, got.Type, got.Width, got.Height, want.mediaType, want.width, want.height)
		}
	}
}

func TestAMalformedFileIsStillDescribed(t *testing.T) {
	for _, s := range samples() {
		for i := range min(len(s.file), 200) {
			for _, file := range []string{s.file[:i+1], s.file[:i] + "\xff" + s.file[i+1:min(len(s.file), 1000)]} {
				found := sniff([]byte(file))
				if width, height := measure(found, strings.NewReader(file)); found == "" || width < 0 || (width == 0) != (height == 0) {
					t.Errorf("%q: got %q %dx%d", file, found, width, height)
				}
			}
		}
	}
}
