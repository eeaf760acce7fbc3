#!/bin/sh
# Stands in for condor_gpu_discovery (with the argument "list") and for the GPU monitor: eight devices that never work.
numbers="0 1 2 3 4 5 6 7"
if [ "$1" = list ]; then
  echo "DetectedGPUs=\"$(printf 'GPU-0000000%s,' $numbers | sed 's/,$//')\""
  echo 'Common=[ Capability=8.0; DeviceName="Invented GPU"; GlobalMemoryMb=16384; ]'
  for n in $numbers; do echo "GPU_0000000$n=[ id=\"GPU-0000000$n\"; ]"; done
  exit
fi
while sleep 3; do
  for n in $numbers; do
    printf '%s\n' "SlotMergeConstraint = StringListMember(\"GPU-0000000$n\", AssignedGPUs)" \
      "UptimeGPUsSeconds = 0.0" "UptimeGPUsMemoryPeakUsage = 1" "- GPU$n"
  done
done
