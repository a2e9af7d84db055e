package apitest_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	. "treecms/internal/apitest"
	"treecms/internal/forest"
	"treecms/store"
	"treecms/store/memory"
	"treecms/store/storetest"
)

const logo = `<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"/>`

func randomFile(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestAnAssetComesBackWholeAndInRangesAfterARestart(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site, file := s.Admin.NewSite("blog"), randomFile(3<<20+5)
		uploaded := site.Upload(file).Is("size", len(file)).Is("contentType", "application/octet-stream")
		site.Upload(file).Is("", uploaded.Data)
		site.Upload(logo).Is("contentType", "image/svg+xml").Is("width", 30).Is("height", 20)
		url, tag, c := uploaded.String("url"), `"`+uploaded.String("id")+`"`, s.Restart().Admin
		same := func(r *Response, want string) {
			t.Helper()
			if r.Body != want {
				t.Errorf("got %d bytes that are not the %d wanted", len(r.Body), len(want))
			}
		}
		same(c.HTTP("GET", url+"/any%20name.html", "").HasStatus(200, "ETag", tag, "Content-Type", "application/octet-stream"), file)
		same(c.HTTP("HEAD", url, "").HasStatus(200, "Content-Length", fmt.Sprint(len(file)), "Accept-Ranges", "bytes"), "")
		same(c.HTTP("GET", url, "", "Range", "bytes=262140-800000").HasStatus(206, "Content-Range", "bytes 262140-800000/3145733"), file[262140:800001])
		same(c.HTTP("GET", url, "", "Range", "bytes=-9", "If-Range", tag).HasStatus(206), file[len(file)-9:])
		same(c.HTTP("GET", url, "", "Range", "bytes=0-1,5-6").HasStatus(200), file)
		same(c.HTTP("GET", url, "", "If-None-Match", tag).HasStatus(304), "")
		c.HTTP("GET", url, "", "Range", "bytes=99999999-").HasStatus(416)
	})
}

func TestAnAssetIsPublicOnlyWhilePublishedContentUsesIt(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		site := s.Admin.NewSite("blog")
		s.Admin.NewSite("other")
		uploaded := site.Upload(logo)
		url, tag := uploaded.String("url"), `"`+uploaded.String("id")+`"`
		missing := s.Anonymous.HTTP("GET", "/assets/blog/"+strings.Repeat("a", 40), "").Fails("NOT_FOUND")
		strangers := []*Client{s.Anonymous, s.Token("reader", "READ", "blog"), s.Token("elsewhere", "ADMIN", "other")}
		hidden := func() {
			t.Helper()
			for _, c := range strangers {
				if got := c.HTTP("GET", url, "", "If-None-Match", tag).HasStatus(404, "Cache-Control", "no-store", "ETag", ""); got.Body != missing.Body {
					t.Errorf("a hidden file gives %s, and a missing one %s", got.Body, missing.Body)
				}
			}
		}
		hidden()
		s.Token("previewer", "PREVIEW", "blog").HTTP("GET", url, "").HasStatus(200, "Cache-Control", "private, no-cache")
		s.Admin.HTTP("GET", "/assets/other/"+uploaded.String("id"), "").HasStatus(404)
		s.Admin.HTTP("GET", "/assets/blog/"+site.Revision(Draft), "").HasStatus(404)

		body := fmt.Sprintf(`{body: "![](%s/logo.svg)"}`, url)
		site.Edit(Add("/a", body), Add("/b", body)).OK()
		hidden()
		site.Publish()
		site.Unpublish("/a").OK()
		s.Anonymous.HTTP("GET", url, "", "Origin", "https://example.org").
			HasStatus(200, "Cache-Control", "public, no-cache", "Vary", "Authorization, Origin", "Access-Control-Allow-Origin", "*")
		site.Unpublish("/b").OK()
		hidden()
	})
}

func TestAnUploadIsRefusedBeforeItsBodyIsRead(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		s.Admin.NewSite("blog")
		s.Admin.NewSite("other")
		s.Anonymous.HTTP("POST", "/assets/blog", logo).HasStatus(401).Fails("UNAUTHENTICATED")
		s.Token("previewer", "PREVIEW", "blog").HTTP("POST", "/assets/blog", logo).HasStatus(403)
		s.Token("elsewhere", "EDIT", "other").HTTP("POST", "/assets/blog", logo).HasStatus(403)
		s.Token("editor", "EDIT", "blog").Site("blog").Upload(logo)
		s.Admin.HTTP("POST", "/assets/none", logo).HasStatus(404)
		s.Admin.HTTP("POST", "/assets/blog", "").HasStatus(400)
		s.Admin.HTTP("POST", "/assets/blog", logo, "Content-Type", "multipart/form-data; boundary=x").HasStatus(400)
		s.Admin.HTTP("POST", "/assets/blog", logo, "Content-Encoding", "gzip").HasStatus(400)
		s.Anonymous.HTTP("OPTIONS", "/assets/blog", "", "Origin", "https://example.org", "Access-Control-Request-Method", "POST",
			"Access-Control-Request-Headers", "authorization").HasStatus(204, "Access-Control-Allow-Headers", "authorization")
		if _, status := beginUpload(t, s.Admin, 512<<20+1); status() != http.StatusRequestEntityTooLarge {
			t.Error("a file over the limit was not refused")
		}
	})
}

// beginUpload sends the header of an upload, and returns the connection and a way to wait for the next status.
func beginUpload(t *testing.T, c *Client, size int) (net.Conn, func() int) {
	t.Helper()
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(c.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = connection.Close() })
	_, _ = fmt.Fprintf(connection, "POST /assets/blog HTTP/1.1\r\nHost: cms\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", c.Token, size)
	in := bufio.NewReader(connection)
	return connection, func() int {
		response, err := http.ReadResponse(in, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
}

func TestAnUploadDoesNotOutlastItsToken(t *testing.T) {
	Run(t, func(t *testing.T, s *Server) {
		s.Admin.NewSite("blog")
		created := s.Admin.Do(`mutation { createToken(name: "editor", role: EDIT) { id secret } }`)
		connection, status := beginUpload(t, NewClient(t, s.URL, created.String("createToken.secret")), len(logo))
		if got := status(); got != http.StatusContinue {
			t.Fatalf("got status %d", got)
		}
		s.Admin.Do(fmt.Sprintf(`mutation { revokeToken(id: %q) { userErrors { code } } }`, created.String("createToken.id")))
		_, _ = connection.Write([]byte(logo))
		if got := status(); got != http.StatusUnauthorized {
			t.Errorf("got status %d", got)
		}
	})
}

// chunkSpy knows whether writes are waiting for a Swap to make them durable, and can damage large objects.
type chunkSpy struct {
	store.Store
	unsynced atomic.Bool
	intact   atomic.Int64 // how many more large objects are read as they are
}

func (s *chunkSpy) Put(ctx context.Context, forest uuid.UUID, objects []store.Object) error {
	s.unsynced.Store(true)
	return s.Store.Put(ctx, forest, objects)
}

func (s *chunkSpy) Swap(ctx context.Context, forest uuid.UUID, name string, from, to store.Hash) error {
	s.unsynced.Store(false)
	return s.Store.Swap(ctx, forest, name, from, to)
}

func (s *chunkSpy) Get(ctx context.Context, forest uuid.UUID, keys []store.Key) ([][]byte, error) {
	rows, err := s.Store.Get(ctx, forest, keys)
	if err == nil && len(rows) == 1 && len(rows[0]) > 100_000 && s.intact.Add(-1) < 0 {
		rows[0][50]++
	}
	return rows, err
}

func TestAnAssetIsDurableWhenAcknowledgedAndNeverServedDamaged(t *testing.T) {
	spy := &chunkSpy{Store: memory.New()}
	site, file := Start(t, spy).Admin.NewSite("blog"), randomFile(1<<20)
	url := site.Upload(file).String("url")
	if spy.unsynced.Load() {
		t.Error("the upload was acknowledged before a head moved")
	}
	site.HTTP("GET", url, "").HasStatus(500, "Cache-Control", "no-store", "ETag", "").Fails("CORRUPT")
	spy.intact.Store(1)
	if got, err := site.Try("GET", url, ""); err == nil || got.Body != file[:256<<10] {
		t.Errorf("got %d bytes and the error %v", len(got.Body), err)
	}
}

func TestCheckReadsEveryUploadEvenIfNothingUsesIt(t *testing.T) {
	spy := &chunkSpy{Store: memory.New()}
	site := Start(t, spy).Admin.NewSite("blog")
	site.Upload(logo)
	id := site.Upload(randomFile(1 << 20)).String("id")
	service := forest.New(spy, forest.Options{})
	defer service.Close()
	session, err := service.Operator(t.Context(), "check")
	if err != nil {
		t.Fatal(err)
	}
	spy.intact.Store(4)
	if report, err := session.Check(t.Context()); err != nil || len(report.Problems) > 0 {
		t.Errorf("with all intact: %+v, %v", report, err)
	}
	spy.intact.Store(3)
	if report, err := session.Check(t.Context()); err != nil || len(report.Problems) != 1 || !strings.Contains(report.Problems[0], id) {
		t.Errorf("with one chunk damaged: %+v, %v", report, err)
	}
}

func TestADownloadReadsOnlyTheChunksThatItSends(t *testing.T) {
	counter := storetest.Count(memory.New())
	site := Start(t, counter).Admin.NewSite("blog")
	url := site.Upload(randomFile(4 << 20)).String("url")
	tag := site.HTTP("HEAD", url, "").Header.Get("ETag")
	for _, row := range []struct {
		header, value string
		chunks        int
	}{{"If-None-Match", tag, 0}, {"Range", "bytes=3000000-3000010", 1}, {"Accept", "*/*", 16}, {"Accept", "*/*", 16}} {
		counter.Reset()
		site.HTTP("GET", url, "", row.header, row.value)
		if got := counter.Counts().BlocksRead; got != row.chunks {
			t.Errorf("with %s: %d blocks were read, want %d", row.header, got, row.chunks)
		}
	}
}
