# deploy/build makes the context: docker build -f deploy/Dockerfile -t snaptool:0.1.0 target/dist/image
# BusyBox gives `kubectl cp` its tar, and `kubectl exec` a shell.
FROM scratch
ARG TARGETARCH
COPY ${TARGETARCH}/ /
ENV PATH=/bin
USER 100:1000
ENTRYPOINT ["/bin/snaptool"]
