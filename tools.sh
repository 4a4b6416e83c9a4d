# shellcheck shell=bash
# Fetches what ./dev and ./release need into .tools, on first use. Each function prints a path.
tools=${EVENFORK_TOOLS:-${root:?}/.tools}
[[ ! -d $tools ]] || tools=$(cd "$tools" && pwd -P)

# Prints the folder of a conda-forge package, installing it on first use.
conda_package() {
  local folder=$tools/${1/=/-}
  if [[ ! -d $folder/conda-meta ]]; then
    command -v micromamba >/dev/null || { echo "install micromamba, which provides $1" >&2; exit 1; }
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@" >&2 ||
      { echo "micromamba cannot install $*" >&2; exit 1; }
  fi
  echo "$folder"
}

# Prints the path of that version's gradle command.
gradle_at() {
  if command -v micromamba >/dev/null; then
    echo "$(conda_package "gradle=$1" --no-deps)/share/gradle-$1/bin/gradle"
    return
  fi
  if [[ ! -d $tools/gradle-$1 ]]; then
    mkdir -p "$tools"
    curl --fail --location --silent --show-error --output "$tools/gradle.zip" "https://services.gradle.org/distributions/gradle-$1-bin.zip"
    unzip -q "$tools/gradle.zip" -d "$tools"
  fi
  echo "$tools/gradle-$1/bin/gradle"
}

# Prints the path of that version's mvn command.
maven_at() {
  if [[ ! -d $tools/apache-maven-$1 ]]; then
    mvn -B -q -N org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack \
      "-Dartifact=org.apache.maven:apache-maven:$1:tar.gz:bin" "-DoutputDirectory=$tools" -Dmdep.overWriteReleases=true >&2
  fi
  echo "$tools/apache-maven-$1/bin/mvn"
}

usual_gradle() {
  if gradle --version 2>/dev/null | grep -qE '^Gradle [89]\.'; then command -v gradle; else gradle_at 9.3.1; fi
}

# Prints the path of Chromium, which the tests of the report's page drive.
chromium() {
  local name
  for name in chromium chromium-browser google-chrome; do type -P "$name" && return; done
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq --no-install-recommends chromium; } >&2 ||
    { echo "install Chromium, which the tests need" >&2; exit 1; }
  type -P chromium
}
