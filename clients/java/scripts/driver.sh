#!/bin/sh
# Starts the scenarios' driver. `make driver` installs this as build/driver.
target="$(dirname "$0")/../target"
exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData \
  -cp "$target/test-classes:$target/classes:$target/dependency/*" io.rearview.driver.Driver
