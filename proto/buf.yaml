version: v2
lint:
  use:
    - STANDARD
  # Where buf and Google's AIPs differ, the AIPs win: methods return resources, and states are bare.
  except:
    - ENUM_VALUE_PREFIX
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
