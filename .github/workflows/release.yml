name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  # These link Apple's frameworks, so no other system can build them.
  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup target add aarch64-apple-darwin x86_64-apple-darwin
      - run: ./release macos
      - uses: actions/upload-artifact@v4
        with: { name: libraries, path: target/libraries }

  repository:
    needs: macos
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - uses: actions/download-artifact@v4
        with: { name: libraries, path: target/libraries }
      - run: ./release "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        env:
          MAVEN_GPG_KEY: ${{ secrets.MAVEN_GPG_KEY }}
          MAVEN_GPG_PASSPHRASE: ${{ secrets.MAVEN_GPG_PASSPHRASE }}
      - uses: actions/upload-artifact@v4
        with: { name: repository, path: target/repository }

  scenarios:
    needs: repository
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: gradle/actions/setup-gradle@v4
        with: { gradle-version: 9.3.1 }
      # The scenarios take the plugins from the local repository, so they test what is released.
      - uses: actions/download-artifact@v4
        with: { name: repository, path: ~/.m2/repository }
      - run: >-
          mvn -B -ntp test -pl bench,it -Dsurefire.failIfNoSpecifiedTests=false '-Dtest=*Test,!PageTest'
          ${{ runner.os == 'Windows' && '-Dit.maven=mvn.cmd -Dit.gradle=gradle.bat' || '' }}
