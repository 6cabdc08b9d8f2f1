consul_put() (
  at=${CONSUL_HTTP_ADDR:-127.0.0.1:8500} path=$1 scheme=http
  case $CONSUL_HTTP_SSL in 1 | [tT]*) scheme=https ;; esac
  set -- -q -fsS --noproxy '*' -X PUT -H @- ${2:+--data-raw "$2"}
  case $at in
  unix://*) set -- "$@" --unix-socket "${at#*://}" && at=localhost ;;
  https://*) scheme=https ;;
  esac
  at=${at#*://}
  if [ $scheme = https ] && [ -n "$CONSUL_TLS_SERVER_NAME" ]; then
    set -- "$@" --connect-to "::${at%/}" && at=$CONSUL_TLS_SERVER_NAME
  fi
  case $CONSUL_HTTP_SSL_VERIFY in 0 | [fF]*) set -- "$@" --insecure ;; esac
  {
    token=${CONSUL_HTTP_TOKEN_FILE:+$(tr -d ' \r\n' <"$CONSUL_HTTP_TOKEN_FILE")}
    printf 'X-Consul-Token: %s\n' "${token:-$CONSUL_HTTP_TOKEN}"
    [ -z "$CONSUL_HTTP_AUTH" ] || printf 'Authorization: Basic %s\n' \
      "$(printf %s "$CONSUL_HTTP_AUTH" | base64 | tr -d '\n')"
  } | curl "$@" ${CONSUL_CACERT:+--cacert "$CONSUL_CACERT"} \
    ${CONSUL_CAPATH:+--capath "$CONSUL_CAPATH"} \
    ${CONSUL_CLIENT_CERT:+--cert "$CONSUL_CLIENT_CERT"} \
    ${CONSUL_CLIENT_KEY:+--key "$CONSUL_CLIENT_KEY"} "$scheme://${at%/}$path"
)
