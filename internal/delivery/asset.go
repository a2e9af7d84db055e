package delivery

import (
	"treecms/internal/asset"
	"treecms/internal/contenttype"
	"treecms/internal/forest"
)

var assetFields = []member{
	{"id: ID!", "Comes from the file's bytes alone.", func(x *execution, _ *field, from source) error {
		return x.text(from.other.(*asset.Info).ID.String())
	}},
	{"url: String!", "The file's address on this server, from the first slash on.", func(x *execution, _ *field, from source) error {
		return x.text(asset.Path(from.view.Name, from.other.(*asset.Info).ID))
	}},
	{"type: String!", "The media type.", func(x *execution, _ *field, from source) error { return x.text(from.other.(*asset.Info).Type) }},
	{"size: Int!", "In bytes.", func(x *execution, _ *field, from source) error { return x.number(int(from.other.(*asset.Info).Size)) }},
	{"width: Int", "Of an image, in pixels.", func(x *execution, _ *field, from source) error { return x.pixels(from.other.(*asset.Info).Width) }},
	{"height: Int", "Of an image, in pixels.", func(x *execution, _ *field, from source) error { return x.pixels(from.other.(*asset.Info).Height) }},
}

func (x *execution) pixels(count int) error {
	if count == 0 {
		return errNull
	}
	return x.number(count)
}

func writeAsset(x *execution, f *field, _ *contenttype.Field, view *forest.View, item string) error {
	if err := x.spend(1); err != nil {
		return err
	}
	id, _ := contenttype.AssetOf(item)
	info, err := asset.Stat(x.ctx, view.Snapshot.Loader, id)
	if err != nil {
		return err
	} else if info == nil {
		return errNull
	}
	return x.object(f.selection, "Asset", source{view: view, other: info})
}
