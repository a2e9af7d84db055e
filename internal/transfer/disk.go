package transfer

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// unpolled means nothing for a regular file. Without it, Go spends four system calls on trying the mode out.
const unpolled = syscall.O_NONBLOCK

// fileWorkers is how many files are read or written at once: more than there are cores, since a disk makes each wait.
func fileWorkers() int { return max(8, runtime.GOMAXPROCS(0)) }

// Folder is os.DirFS, with less work for each file.
type Folder string

// Open implements fs.FS.
func (f Folder) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return os.DirFS(string(f)).Open(name)
	}
	file, err := os.OpenFile(string(f)+string(filepath.Separator)+filepath.FromSlash(name), os.O_RDONLY|unpolled, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}
