#!/usr/bin/env bash
# Follows the README as a new user would: installs the artifact, and runs the quick start in an
# empty project, against REARVIEW_ADDRESS.
set -euo pipefail
cd "$(dirname "$0")/.."
client=$PWD
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT

# The first code block in a language under a heading.
block() {
  awk -v heading="## $1" -v fence="\`\`\`$2" '
    /^## / { under = ($0 == heading) }
    inside && /^```$/ { exit }
    inside { print }
    under && $0 == fence { inside = 1 }
    END { exit !inside }' "$client/README.md"
}

# The project takes the client's own versions of plugins, which are pinned and already fetched.
plugin() {
  echo "<plugin>$(grep -A1 "<artifactId>$1<" "$client/pom.xml" | head -2)</plugin>"
}

install=$(block Install sh)
(cd ../.. && bash -ec "$install") >&2

cd "$project"
mkdir -p src/main/java
block "Quick start" java > src/main/java/QuickStart.java
cat > pom.xml <<POM
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>quick-start</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>$(block Install xml)</dependencies>
  <build>
    <plugins>
      $(plugin maven-resources-plugin)
      $(plugin maven-compiler-plugin)
      $(plugin maven-dependency-plugin)
    </plugins>
  </build>
</project>
POM
mvn -q -B compile dependency:copy-dependencies >&2
java -Dfile.encoding=UTF-8 -cp 'target/classes:target/dependency/*' QuickStart
