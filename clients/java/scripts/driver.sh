#!/bin/sh
# Starts the scenarios' driver. `make driver` installs this as build/driver.
lib="$(dirname "$0")/lib"
exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData \
  -cp "$lib/test-classes:$lib/classes:$lib/dependency/*" io.rearview.driver.Driver
