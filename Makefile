# make release [VERSION=v1.2.3] [PLATFORMS=linux/amd64]
# builds archives and their SHA256SUMS in dist/, which it empties first. They are
# static, but for the one with CUDA that each Linux platform has as well.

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
		export CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		folder=dist/build/pwhist_$${VERSION}_$${GOOS}_$$GOARCH; \
		flags="-s -w -X main.version=$$VERSION"; \
		echo "building $$platform"; \
		go build -trimpath -ldflags "$$flags" -o "$$folder/" ./cmd/pwhist ./cmd/pwhist-worker; \
		case $$platform in linux/amd64|linux/arm64) \
			echo "building $$platform with CUDA"; \
			go build -trimpath -ldflags "$$flags" -tags cuda -o "$${folder}_cuda/" ./cmd/pwhist ./cmd/pwhist-worker; \
			go build -trimpath -ldflags "-s -w -X main.usualSections=gpu" -o "$${folder}_cuda/pwhist-qualify-gpu" ./tests/bench;; \
		esac; \
	done
	GOOS= GOARCH= go run ./tests/release dist/build dist README.md docs $(wildcard LICENSE*)
	rm -rf dist/build
