# Makes a scenario from what a server says of itself: redis.conf, INFO, an RDB file.
ttlsim_layer(import USES io run)
# Every key of a dump passes through it.
target_compile_options(ttlsim_import PRIVATE $<$<CONFIG:Release>:-O2>)
