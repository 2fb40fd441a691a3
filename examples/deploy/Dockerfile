# Built in the folder that holds the archive. See docs/install.md.
FROM debian:12-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates tzdata && rm -r /var/lib/apt/lists
ADD aglet-*-linux-*.tar.gz /opt/
RUN ln -s /opt/aglet-*/bin/aglet /usr/local/bin/aglet
USER 65532:65532
ENTRYPOINT ["aglet"]
