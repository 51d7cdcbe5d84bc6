# Build from the repository's root, after `npm run build`:
#
#   docker build -f infra/images/Dockerfile -t restoreproof .
#   docker build -f infra/images/Dockerfile -t restoreproof-local --target local .

# Any Debian image with Node 24 on its PATH.
ARG BASE_IMAGE=node:24-trixie-slim

FROM $BASE_IMAGE AS tools
COPY infra/images/install-packages infra/images/*-packages.txt /usr/share/restoreproof/
RUN /usr/share/restoreproof/install-packages /usr/share/restoreproof/fetch-packages.txt \
  && useradd --uid 10001 --user-group --home-dir /tmp restoreproof
COPY infra/images/restoreproof /usr/local/bin/
ENTRYPOINT ["restoreproof"]

# An executor with the local runtime, which restores in its own container and so needs the engines.
FROM tools AS local
RUN /usr/share/restoreproof/install-packages /usr/share/restoreproof/local-packages.txt
COPY dist /opt/restoreproof/dist
USER 10001:10001

# The three services, the command, and the fetching container of a Kubernetes execution.
FROM tools AS restoreproof
COPY dist /opt/restoreproof/dist
USER 10001:10001
