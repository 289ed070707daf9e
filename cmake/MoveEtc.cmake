# A package installs under /usr, but driver managers look for manifests under /etc.
file(RENAME ${CPACK_TEMPORARY_DIRECTORY}/usr/etc ${CPACK_TEMPORARY_DIRECTORY}/etc)
