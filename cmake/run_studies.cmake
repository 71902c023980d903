# Runs the headline studies of docs/studies.md with the binary TTLSIM, into results/ and plots/ of FOLDER.
# Given SAVED, another such folder, it fails unless that holds the same files.

file(MAKE_DIRECTORY ${FOLDER}/results ${FOLDER}/plots)

function(study result)
  cmake_path(GET result STEM name)
  execute_process(COMMAND ${TTLSIM} ${ARGN} -o results/${result} --plot plots/${name}.svg
                  WORKING_DIRECTORY ${FOLDER} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  if(NOT SAVED)
    return()
  endif()
  foreach(file results/${result} plots/${name}.svg)
    execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files ${FOLDER}/${file} ${SAVED}/${file} RESULT_VARIABLE differs)
    if(differs)
      message(SEND_ERROR "${file} is stale; run: cmake --build build --target studies")
    endif()
  endforeach()
endfunction()

study(cliff.json run cliff-5m)
study(pod.json run pod-snapshot)
study(longer-ttl.csv run longer-ttl --set sample_every=1h)
study(hz-cliff.csv sweep cliff-5m --vary server.hz=10,100)
study(hz-hidden.csv sweep hidden-among-live --vary server.hz=10,100)
foreach(spread earlier later)
  study(jitter-${spread}.csv sweep hourly-rollups --set keys.rollups.ttl.spread=${spread}
        --vary keys.rollups.ttl.jitter=0,10s,1m,10m --figures refused_writes,peak_used_memory)
endforeach()
study(jitter-unlimited.csv sweep hourly-rollups --set server.maxmemory=0 --set keys.rollups.ttl.jitter=10m
      --vary keys.rollups.ttl.spread=earlier,later --figures peak_dead_bytes,peak_used_memory)
