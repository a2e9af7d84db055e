package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// release is the version of a release archive. scripts/release sets it.
var release string

// version names the build: its release or else what Go derives from the checkout, and its commit.
func version() string {
	name, commit, modified := release, "", ""
	if build, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, build.Main.Version)
		for _, setting := range build.Settings {
			switch {
			case setting.Key == "vcs.revision":
				commit = fmt.Sprintf("commit %.12s, ", setting.Value)
			case setting.Key == "vcs.modified" && setting.Value == "true":
				modified = "modified, "
			}
		}
	}
	return fmt.Sprintf("treecms %s (%s%s%s %s/%s)", cmp.Or(name, "(devel)"), commit, modified, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// spelledOut expands "help COMMAND", and adds the default command. Kong's own default would take a mistyped command
// for an argument of serve, and suggest nothing.
func spelledOut(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"serve"}
	case args[0] == "help":
		return slices.Concat(args[1:], []string{"--help"})
	case strings.HasPrefix(args[0], "-") && !slices.Contains([]string{"-h", "--help", "--version"}, args[0]):
		return slices.Concat([]string{"serve"}, args)
	}
	return args
}

// namePlaceholders makes the help say --forest=FOREST where it would say --forest=STRING.
func namePlaceholders(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && flag.PlaceHolder == "" && !flag.HasDefault {
			flag.PlaceHolder = strings.ToUpper(flag.Name)
		}
		return next(nil)
	})
}

// Kong wraps the paragraphs of these texts, and leaves indented lines as they are.
const overview = `A headless content API: forests of versioned trees, served over GraphQL.

To try it on a sample site, or on your own:

    treecms serve --demo
    treecms import ./content --forest docs --publish --public && treecms serve

Exit codes: 0 success, 1 other failure, 2 bad usage, 3 input refused, 4 token refused, 5 store or server unavailable, 6 store damaged, 130 interrupted.`

func (*serveCommand) Help() string {
	return `It prints its addresses, and runs until it is interrupted. Examples:

    treecms serve --demo --store memory:
    treecms serve --listen :8080 --store cassandra://127.0.0.1/treecms`
}

func (*tokenCreateCommand) Help() string {
	return `Only the secret goes to standard output. It cannot be shown again. Examples:

    treecms token create Admin --role admin --store treecms-data
    treecms token create Previews --role preview --forest docs \
        --url http://127.0.0.1:8080 --token "$TOKEN"`
}

func (*schemaCommand) Help() string {
	return `Code generators read it. Example:

    treecms schema --forest blog --store treecms-data > schema.graphql`
}
