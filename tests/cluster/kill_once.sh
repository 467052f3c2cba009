#!/usr/bin/env bash
# Stands in for render. The first try of task $VICTIM is killed once $VICTIM_FILE exists, and is then requeued.
set -u
if [[ ${SLURM_ARRAY_TASK_ID:-} != "$VICTIM" || ${SLURM_RESTART_COUNT:-0} != 0 ]]; then
  exec "$REAL_RENDER" "$@"
fi
"$REAL_RENDER" "$@" &
while [[ ! -e $VICTIM_FILE ]] && kill -0 $!; do sleep 0.005; done
kill -KILL $!
wait $!
echo "the first try ended with $?"
scontrol requeue "${SLURM_ARRAY_JOB_ID}_$VICTIM" && exec sleep 300
