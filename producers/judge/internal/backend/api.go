package backend

import (
	"context"
	"errors"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/provider"
)

type object = map[string]any

// post sends a request to the provider's API and decodes the response. If it returns false, it has marked the call's answer as failed.
func (b *Backend) post(ctx context.Context, c *call, request object, decoded any) bool {
	body, err := b.api.Post(ctx, c.timeout, request, decoded)
	refused, hasStatus := errors.AsType[*provider.StatusError](err)
	switch {
	case hasStatus && refused.Redirect:
		c.answer.Fail(contracts.FailureSetup, "%v; give --base-url the address that it should use", err)
	case hasStatus:
		c.answer.FailWithStatus(refused.Status, refused.Message)
	case err != nil:
		c.answer.Fail(contracts.FailureProvider, "%v", err)
	}
	c.answer.Text = string(body)
	return err == nil
}
