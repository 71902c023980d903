# Makes a scenario from what a server says of itself: redis.conf, INFO, an RDB file.
ttlsim_layer(import USES io run)
