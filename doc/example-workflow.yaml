# A GitHub Actions workflow that makes packages of profiles. dev/releasing.md explains it.
# It expects to be in a copy of this repository, as .github/workflows/profiles.yaml.
#
# Each day, it publishes a GitHub release for each release of Ceph's image that has none yet.
# Started by hand with `urls`, it makes the packages for that one build instead.
name: profiles

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      name:
        description: With urls, the build, for the name of the package, such as noble-19.2.3
      urls:
        description: Its .deb or .rpm files, with their debug packages, separated by spaces

permissions:
  contents: read

# Two runs must not take up the same release.
concurrency: profiles-${{ inputs.name }}

defaults:
  run:
    shell: bash  # with pipefail

env:
  # Set these four.
  IMAGE: registry.example.com/ceph/ceph
  REPOSITORY: https://packages.example.com/rpm-{version}/{dist}/{arch}
  OLDEST: v18.2.4
  ARCHITECTURES: amd64 arm64

jobs:
  find:
    if: ${{ !inputs.urls }}
    runs-on: ubuntu-24.04
    outputs:
      tags: ${{ steps.new.outputs.tags }}
    steps:
      - name: Find the stable releases that have no profiles
        id: new
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          podman search --list-tags --limit 100000 --format json "$IMAGE" >offered
          gh release list --exclude-drafts --limit 10000 --json tagName >published
          jq --raw-output --slurpfile published published '
            def numbers: ltrimstr("v") | split(".") | map(tonumber);
            .[0].Tags
            | map(select(test("^v[0-9]+\\.2\\.[0-9]+$") and numbers >= (env.OLDEST | numbers)))
            | if . == [] then error("\(env.IMAGE) has no release from \(env.OLDEST) on") else . end
            | . - [$published[0][].tagName | ltrimstr("profiles-")]
            | "tags=\(unique_by(numbers) | tojson)"' offered | tee -a "$GITHUB_OUTPUT"

  release:
    needs: find
    if: ${{ needs.find.outputs.tags != '[]' }}
    runs-on: ubuntu-24.04  # see dev/releasing.md for the room that it needs
    permissions:
      contents: write
    strategy:
      fail-fast: false
      max-parallel: 2
      matrix:
        tag: ${{ fromJSON(needs.find.outputs.tags) }}
    env:
      TAG: ${{ matrix.tag }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install the prerequisites
        run: |
          sudo tests/lab/install_prerequisites.sh build
          sudo apt-get install --yes podman rpm libxml2-utils zstd
      - name: Build symgen
        run: make build/bin/cephtrace-symgen
      - name: Make, check and package the profiles
        run: |
          for architecture in $ARCHITECTURES; do
            profiles/from_image.sh --strict --arch "$architecture" --output made "$IMAGE:$TAG" "$REPOSITORY"
          done
      - name: Publish them
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "profiles-$TAG" made/*.deb made/*.rpm --target "$GITHUB_SHA" --latest=false \
            --title "Profiles for Ceph $TAG" --notes "Made from $IMAGE:$TAG."

  profiles:
    if: ${{ inputs.urls }}
    runs-on: ubuntu-24.04
    env:
      NAME: ${{ inputs.name || 'own' }}
      URLS: ${{ inputs.urls }}
    steps:
      - uses: actions/checkout@v4
      - name: Install the prerequisites
        run: sudo tests/lab/install_prerequisites.sh build && sudo apt-get install --yes rpm
      - name: Build symgen
        run: make build/bin/cephtrace-symgen
      - name: Download the packages
        run: mkdir -p packages && cd packages && xargs curl --fail --location --remote-name-all <<<"$URLS"
      - name: Make the profiles
        run: build/bin/cephtrace-symgen --strict -o made packages
      - name: Check them
        run: build/bin/cephtrace-symgen --strict --check made packages
      - name: Package them
        run: make deb rpm PROFILES=made NAME="$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: cephtrace-profiles-${{ env.NAME }}
          path: build/packages
