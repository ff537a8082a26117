idf_component_register(SRCS main.c PRIV_INCLUDE_DIRS ../../../example)
