# A GitHub Actions workflow that turns one build of Ceph into a package of profiles.
# It expects to be in a copy of this repository, as .github/workflows/profiles.yaml.
name: profiles

on:
  workflow_dispatch:
    inputs:
      name:
        description: The build, for the name of the package, such as el9-18.2.7
        required: true
      urls:
        description: Its .deb or .rpm files, with their debug packages, separated by spaces
        required: true

jobs:
  profiles:
    runs-on: ubuntu-24.04
    env:
      NAME: ${{ inputs.name }}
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
        run: build/bin/cephtrace-symgen -o made packages
      - name: Check them
        run: build/bin/cephtrace-symgen --check made packages
      - name: Package them
        run: make deb rpm PROFILES=made NAME="$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: cephtrace-profiles-${{ inputs.name }}
          path: build/packages
