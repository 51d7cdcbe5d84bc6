# Build from the repository's root:
#
#   docker build -f infra/images/Dockerfile -t restoreproof .
#   docker build -f infra/images/Dockerfile -t restoreproof-local --target local .

# Any Debian image with Node 24 on its PATH.
ARG BASE_IMAGE=node:24-trixie-slim

FROM $BASE_IMAGE AS build
# `true` takes the dist/ that is there, which needs no package registry. Never by default: it may be an old one.
ARG PREBUILT=false
WORKDIR /source
COPY . .
RUN [ "$PREBUILT" = true ] || { rm -rf dist && npm ci --ignore-scripts && npm run build; }

FROM $BASE_IMAGE AS tools
COPY infra/images/install-packages infra/images/*-packages.txt /usr/share/restoreproof/
RUN /usr/share/restoreproof/install-packages /usr/share/restoreproof/fetch-packages.txt \
  && useradd --uid 10001 --user-group --home-dir /tmp restoreproof \
  && install --directory --owner restoreproof --group restoreproof /var/lib/restoreproof
COPY infra/images/restoreproof /usr/local/bin/
ENTRYPOINT ["restoreproof"]

# An executor with the local runtime, which restores in its own container and so needs the engines.
FROM tools AS local
RUN /usr/share/restoreproof/install-packages /usr/share/restoreproof/local-packages.txt
# The official PostgreSQL image makes its databases with this locale, and a base backup does not start without it.
RUN localedef --inputfile en_US --charmap UTF-8 en_US.UTF-8
COPY --from=build /source/dist /opt/restoreproof/dist
USER 10001:10001

# The three services, the command, and the fetching container of a Kubernetes execution.
FROM tools AS restoreproof
COPY --from=build /source/dist /opt/restoreproof/dist
USER 10001:10001
