package forest

import (
	"context"
	"io"
	"time"

	"github.com/google/uuid"

	"treecms/internal/asset"
	"treecms/internal/auth"
	"treecms/internal/fault"
	"treecms/store"
	"treecms/store/loader"
)

// assetsHead is the head whose records list a forest's uploads. Moving it is what makes an upload durable.
const assetsHead = "assets"

// Upload is the record of an asset's first upload to a forest.
type Upload struct {
	ID   store.Hash
	Time time.Time
}

const uploads table[Upload] = "upload/"

// Upload stores a file as an asset, and returns it with its address once it is durable. A repeat is harmless.
// size is the file's length if that is known, and otherwise -1; it only lets a file be refused unread.
func (s *Session) Upload(ctx context.Context, forest string, file io.Reader, size int64) (_ *asset.Info, path string, _ error) {
	info, err := s.open(ctx, forest, auth.Edit)
	if err == nil {
		err = asset.CheckSize(size)
	}
	if err != nil {
		return nil, "", err
	}
	began := time.Now()
	stored, err := s.service.blocks(info.ID).Write(ctx, file)
	if err == nil {
		err = s.stillAuthentic(ctx)
	}
	if err != nil {
		return nil, "", err
	}
	if err := s.recordUploads(ctx, info, began, stored.ID); err != nil {
		return nil, "", err
	}
	return stored, asset.Path(info.Name, stored.ID), nil
}

// recordUploads lists assets that were stored since a time among a forest's uploads, which makes them durable.
func (s *Session) recordUploads(ctx context.Context, info *Info, began time.Time, ids ...store.Hash) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := s.write(ctx, s.service.head(info.ID, assetsHead), &job{build: func(ctx context.Context, c *commit) error {
		if err := s.service.stillStored(ctx, info, began); err != nil {
			return err
		}
		for _, id := range ids {
			known, err := uploads.get(ctx, c.stored(), id.String())
			if known == nil && err == nil {
				err = uploads.set(ctx, c, id.String(), &Upload{ID: id, Time: c.Time})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}})
	return err
}

func (s *Service) blocks(forest uuid.UUID) asset.Blocks {
	return asset.Blocks{Store: s.store, Forest: forest}
}

// Asset returns an asset, or nil if there is none that the caller may see. Without preview rights that is only
// one which the view's content or templates use.
func (v *View) Asset(ctx context.Context, id store.Hash) (*asset.Info, error) {
	if !v.previews() {
		if used, err := v.usesAsset(ctx, id); !used {
			return nil, err
		}
	} else if _, err := v.lastUpload(ctx); err != nil { // so that a cached "none" does not outlive an upload
		return nil, err
	}
	return asset.Stat(loader.Blocking(ctx), v.Snapshot.Loader, id)
}

func (v *View) lastUpload(ctx context.Context) (*Revision, error) {
	return v.session.revision(ctx, v.session.service.head(v.ID, assetsHead))
}

// OpenAsset returns a reader of what Asset finds, or fails with fault.NotFound. The caller closes it.
func (v *View) OpenAsset(ctx context.Context, id store.Hash) (*asset.Reader, error) {
	info, err := v.Asset(ctx, id)
	if err != nil {
		return nil, err
	} else if info == nil {
		return nil, fault.New(fault.NotFound, "the forest has no asset with this ID that you may read")
	}
	return v.session.service.blocks(v.ID).Open(ctx, info), nil
}
