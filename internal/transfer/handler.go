package transfer

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"

	"treecms/internal/fault"
	"treecms/internal/forest"
	"treecms/internal/remote"
)

// The patterns that Handler and ExportHandler must be mounted at.
const (
	Route       = "POST /import/{forest}"
	ExportRoute = "GET /markdown/{forest}"
)

func sessionOf(x *remote.Exchange, service *forest.Service) (*forest.Session, error) {
	secret, err := x.Secret()
	if err != nil {
		return nil, err
	}
	return service.Session(x.Context(), secret)
}

// Handler imports what Send sends.
func Handler(service *forest.Service, log *slog.Logger) http.Handler {
	return remote.Handler(log, "import", func(x *remote.Exchange) (any, error) {
		options, err := parseOptions(x.PathValue("forest"), x.URL.Query())
		if err != nil {
			return nil, err
		}
		session, err := sessionOf(x, service)
		if err == nil {
			_, err = admit(x.Context(), session, options)
		}
		if err != nil {
			return nil, err
		}
		var result Result
		err = x.Spool(func(stream io.ReaderAt) error {
			// The token may have been revoked during a long upload.
			if session, err = sessionOf(x, service); err == nil {
				result, err = Import(x.Context(), session, func(context.Context) iter.Seq2[Page, error] { return readStream(stream) }, options)
			}
			return err
		})
		return result, err
	})
}

// An export travels as a tar stream, whose last file holds its ExportResult.
const (
	tarType    = "application/x-tar"
	resultName = ".result.json"
)

// ExportHandler sends what FetchMarkdown asks for.
func ExportHandler(service *forest.Service, log *slog.Logger) http.Handler {
	return remote.Handler(log, "export", func(x *remote.Exchange) (any, error) {
		session, err := sessionOf(x, service)
		if err != nil {
			return nil, err
		}
		buffered, buffer := bufio.NewWriterSize(x.Stream(tarType), 64<<10), make([]byte, 64<<10)
		files := tar.NewWriter(buffered)
		write := func(name string, size int64, content io.Reader) error {
			err := files.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o640})
			if err == nil {
				_, err = io.CopyBuffer(files, content, buffer)
			}
			return err
		}
		query := x.URL.Query()
		result, err := export(x.Context(), session, ExportOptions{x.PathValue("forest"), query.Get("tree"), query.Get("published") == "true"}, write)
		if err != nil {
			return nil, err
		}
		last, _ := json.Marshal(result) // only strings and numbers
		if err = write(resultName, int64(len(last)), bytes.NewReader(last)); err == nil {
			err = files.Close()
		}
		if err == nil {
			err = buffered.Flush()
		}
		return nil, err
	})
}

// FetchMarkdown is ExportMarkdown through a running server.
func FetchMarkdown(ctx context.Context, server *remote.Server, options ExportOptions, folder string) (ExportResult, error) {
	query := url.Values{"tree": {options.Tree}, "published": {strconv.FormatBool(options.Published)}}
	return intoFolder(ctx, folder, func(write sink) (result ExportResult, err error) {
		err = server.Get(ctx, "markdown/"+url.PathEscape(options.Forest), query, tarType, func(body io.Reader) error {
			for files := tar.NewReader(bufio.NewReaderSize(body, 64<<10)); ; {
				header, err := files.Next()
				if err != nil {
					return fault.Wrap(err, fault.Unavailable, "the download broke off; nothing was exported")
				} else if header.Name == resultName {
					return json.NewDecoder(files).Decode(&result)
				} else if err := write(header.Name, header.Size, files); err != nil {
					return err
				}
			}
		})
		return result, err
	})
}
