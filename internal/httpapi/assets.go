package httpapi

import (
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"treecms/internal/asset"
	"treecms/internal/fault"
	"treecms/internal/gqlserver"
	"treecms/internal/remote"
	"treecms/store"
)

// policyFor returns the Content-Security-Policy of a file that is opened as a page. No policy allows script.
func policyFor(mediaType string) string {
	const inert = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
	switch {
	case mediaType == "application/pdf": // the page is the browser's viewer, which a sandbox can block
		return inert
	case strings.HasPrefix(mediaType, "video/") || strings.HasPrefix(mediaType, "audio/") || mediaType == "application/ogg":
		return "sandbox allow-same-origin; media-src 'self'; " + inert // the browser's player fetches the file again
	default:
		return "sandbox; " + inert
	}
}

func (a *api) assets() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /assets/{forest}", a.upload)
	routes.HandleFunc("GET /assets/{forest}/{id}", a.download)
	routes.HandleFunc("GET /assets/{forest}/{id}/{name...}", a.download)
	return withCORS(a.origins, routes)
}

// uploaded is the answer to an upload. It has the fields of the GraphQL type Asset.
type uploaded struct {
	ID     string `json:"id"`
	URL    string `json:"url"`
	Type   string `json:"contentType"`
	Size   int64  `json:"size"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
}

func (a *api) upload(w http.ResponseWriter, r *http.Request) {
	connection := http.NewResponseController(w)
	_ = connection.SetWriteDeadline(time.Time{})
	info, path, err := a.receive(r, remote.PatientBody(connection, r.Body))
	_ = connection.SetWriteDeadline(time.Now().Add(remote.StallTimeout))
	if err != nil {
		a.refuseAsset(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Location", path)
	w.WriteHeader(http.StatusCreated)
	answer := uploaded{info.ID.String(), path, info.Type, info.Size, info.Width, info.Height}
	_ = json.NewEncoder(w).Encode(map[string]uploaded{"data": answer}) // a client that has gone cannot be told
}

func (a *api) receive(r *http.Request, body io.Reader) (*asset.Info, string, error) {
	session, err := a.session(r.Context(), r.Header["Authorization"])
	if err != nil {
		return nil, "", err
	}
	// Either would be stored with its wrapping, as a file that nobody meant.
	if declared, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); declared == "multipart/form-data" {
		return nil, "", fault.New(fault.BadRequest, "send the file itself as the request's body, not in a form")
	} else if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return nil, "", fault.New(fault.BadRequest, "send the file as it is, without a Content-Encoding")
	}
	return session.Upload(r.Context(), r.PathValue("forest"), body, r.ContentLength)
}

func (a *api) download(w http.ResponseWriter, r *http.Request) {
	file, err := a.openAsset(r)
	if err != nil {
		a.refuseAsset(w, r, err)
		return
	}
	defer file.Close()
	setAssetHeaders(w.Header(), r, file.Info)
	if strings.Contains(r.Header.Get("Range"), ",") {
		r = r.Clone(r.Context())
		r.Header.Del("Range") // each of many tiny ranges would cost a chunk
	}
	out := &assetWriter{ResponseWriter: w}
	http.ServeContent(out, r, "", time.Time{}, file)
	switch {
	case file.Err() == nil:
		out.begin()
	case !out.begun:
		for _, name := range []string{"Content-Range", "Etag", "Accept-Ranges"} {
			w.Header().Del(name)
		}
		a.refuseAsset(w, r, file.Err())
	case r.Context().Err() == nil: // the body is shorter than announced, which tells the client
		a.log.ErrorContext(r.Context(), "a download broke off", "error", file.Err())
	}
}

func (a *api) openAsset(r *http.Request) (*asset.Reader, error) {
	view, err := a.readerView(r)
	if err != nil {
		return nil, err
	}
	id, ok := store.ParseHash(r.PathValue("id"))
	if !ok {
		return nil, fault.New(fault.NotFound, "%.60q is not an asset's ID, which has 40 hexadecimal digits", r.PathValue("id"))
	}
	return view.OpenAsset(r.Context(), id)
}

// setAssetHeaders lets caches keep a file, but not use it without asking: the bytes never change, and who may see them does.
func setAssetHeaders(header http.Header, r *http.Request, info *asset.Info) {
	header["Cache-Control"] = cacheControl(r, gqlserver.Reply{Reusable: true})
	header.Set("Vary", "Authorization, Origin")
	header.Set("Etag", `"`+info.ID.String()+`"`)
	header["X-Content-Type-Options"] = noSniffing
	header.Set("Content-Security-Policy", policyFor(info.Type))
	if r.Header["Origin"] != nil {
		header.Set("Access-Control-Expose-Headers", "ETag, Accept-Ranges, Content-Range")
	}
	header.Set("Content-Type", info.Type)
	if info.Type == "text/plain" { // the other text types can name their own encoding
		header.Set("Content-Type", "text/plain; charset=utf-8")
	}
}

// assetWriter holds the status back until there are bytes to send, so that a failing store can still be reported,
// and waits for the client as long as it keeps reading.
type assetWriter struct {
	http.ResponseWriter
	status int
	begun  bool
}

func (w *assetWriter) WriteHeader(status int) { w.status = status }

func (w *assetWriter) begin() {
	if !w.begun {
		w.begun = true
		w.ResponseWriter.WriteHeader(w.status)
	}
}

func (w *assetWriter) Write(body []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(remote.StallTimeout))
	w.begin()
	return w.ResponseWriter.Write(body)
}

// refuseAsset answers with an error in the shape of GraphQL's, which no cache may keep.
func (a *api) refuseAsset(w http.ResponseWriter, r *http.Request, err error) {
	buffer := takeBuffer()
	defer releaseBuffer(buffer)
	reply := a.server.Refuse(r.Context(), gqlserver.Request{}, err, buffer)
	if fault.Is(err, fault.LimitExceeded) {
		reply.Status = http.StatusRequestEntityTooLarge
	} else if fault.Is(err, fault.OutcomeUnknown) { // an upload is safe to repeat
		reply.Status = http.StatusServiceUnavailable
	}
	sendReply(w, r, reply)
}
