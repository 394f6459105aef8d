# make release [VERSION=v1.2.3] [PLATFORMS=linux/amd64]
# builds static archives and their SHA256SUMS in dist/, which it empties first.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
export VERSION

.PHONY: release
release: README.md
	@case "$$VERSION" in ''|*[!A-Za-z0-9._+-]*) \
		echo "VERSION is '$$VERSION'; give one of letters, digits and ._+- as in: make release VERSION=v1.2.3" >&2; exit 2;; \
	esac
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; \
		echo "building $$platform"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags "-s -w -X main.version=$$VERSION" \
			-o "dist/build/pwhist_$${VERSION}_$${os}_$$arch/" ./cmd/pwhist ./cmd/pwhist-worker; \
	done
	GOOS= GOARCH= go run ./tests/release dist/build dist README.md docs $(wildcard LICENSE*)
	rm -rf dist/build
