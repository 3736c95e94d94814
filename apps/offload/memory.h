! With -DUNIFIED the host and the device share their memory, and the exercises leave out their map clauses.
#ifdef UNIFIED
  !$omp requires unified_shared_memory
#endif
